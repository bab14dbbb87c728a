/** What the server sends, as far as the viewer reads it. Users write descriptors and personas. */

export type Phase = "intro" | "loop" | "outro";
/** Start and end, in seconds. */
export type Span = [number, number];
export type Sections = Record<Phase, Span | null>;
/** Weights from 0 to 1, by name. */
export type Weights = Record<string, number>;

export interface EyeHabits {
  blink?: {
    auto?: boolean;
    rate_s?: number;
    intensity?: number;
    close_ms?: number;
    hold_ms?: number;
    open_ms?: number;
  };
  eye_movement?: { auto?: boolean; saccade_rate_s?: number; rest?: { x?: number; y?: number } };
}

export interface FaceCue {
  start_frame?: number;
  end_frame?: number;
  priority?: number;
  targets?: Weights;
}

export interface Descriptor extends EyeHabits {
  fps?: number;
  loop?: { crossfade_frames?: number };
  mask?: string;
  arms?: unknown;
  expressions?: FaceCue[];
}

export interface Persona {
  name?: string;
  description?: string;
  blendshape_map?: Record<string, unknown>;
  emotions?: Record<string, Weights>;
  facial_expressions?: Record<string, { description?: string; targets?: Weights }>;
  defaults?: EyeHabits;
  animation_overrides?: Record<string, unknown>;
  emotion_speed?: { default?: number; decay?: number; per_emotion?: Record<string, number> };
  body_language?: number | boolean | Record<string, unknown>;
  camera?: string | { shot?: string; zoom?: number; raise?: number };
}

export interface Message {
  type: string;
  [field: string]: unknown;
}

export interface ClipInfo {
  name?: string;
  duration?: number | null;
  version?: string | null;
  sections?: Sections;
}

export interface AnimationMessage {
  file: string | null;
  state: string;
  loop?: boolean;
  descriptor?: Descriptor | null;
  animation_id?: string;
  play_section?: Phase | null;
  reset_eyes?: boolean;
  animation_state?: { clip?: ClipInfo | null; timing?: { started_at?: string } };
}

export interface FullState {
  avatar: string;
  skin: string;
  vrm_model: ModelMessage;
  animation: AnimationMessage & NonNullable<AnimationMessage["animation_state"]> & { url: string };
  face_values: Weights;
  expression: ExpressionMessage | null;
  audio: object | null;
}

export interface ModelMessage {
  name: string;
  url: string;
  hash?: string | null;
}

export interface ExpressionMessage {
  name: string;
  intensity?: number;
}

export interface Messages {
  vrm_animation: AnimationMessage;
  vrm_model: ModelMessage;
  vrm_face: { values: Weights };
  vrm_expression_set: ExpressionMessage;
  vrm_expression_clear: unknown;
  preload_animation: { animation: string; version?: string };
  skin: { name: string };
  staging: { staging: SavedStaging };
  state_full: FullState & { session_id: string; accepts: string[] };
  pong: { t: number; server_time: number };
  error: { message: string };
  [type: string]: unknown;
}

/** The answer of `GET /api/viewer/setup`. */
export interface Setup {
  role: "control" | "watch";
  server_time: number;
  avatars: string[];
  persona: Persona;
  state: FullState;
  states: StateSetup[];
  staging: SavedStaging;
  /** The lines of the last few seconds, the oldest first. */
  spoken: {
    start: number;
    end: number;
    audio_duration_s: number;
    text: string | null;
    lipsync: unknown;
  }[];
  panels: { name: string; title: string; tab: string; url: string }[];
}

/** What was saved for the skin in the studio's stage panel. */
export interface SavedStaging {
  skin: string;
  camera: string | null;
  shots: Record<string, { x: number; y: number; zoom: number; angle: number }>;
  light: string;
  background: string | null;
}

export interface StateSetup {
  name: string;
  aliases: string[];
  loop: boolean;
  /** Of the clip that it plays first. */
  url: string;
  descriptor: Descriptor | null;
  clip: ClipInfo;
}
