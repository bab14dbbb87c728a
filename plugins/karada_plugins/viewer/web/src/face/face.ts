/** The face's layers, lowest first: emotion, the clip's cues, an expression, speech, the blink. */

import { MathUtils } from "three";
import type { Play } from "../playback/play";
import type { ExpressionMessage, EyeHabits, FaceCue, Persona, Weights } from "../wire";
import { type Control, type Controls, keyOf } from "./controls";
import { blinkAt, numberOr } from "./eyes";
import { overlapWith } from "./overlap";
import { cuesIn, overrideCues } from "./overrides";
import { CONSONANTS, type Sounds, VOWELS } from "./sounds";
import { EYES, entries, type Mix, Vocabulary } from "./vocabulary";

const EYES_CLOSED = { pausesAbove: 0.5, cap: 0.85 };
/** Each of these is a whole face, so together they may not exceed one. */
const MOODS = ["happy", "angry", "sad", "relaxed", "surprised"];
/** How much of the mouth's travel a mood may hold during speech. */
const MOUTH_WHILE_SPEAKING = 0.35;
/** Rates of approach, per second. */
const EASE = { face: 9, speaking: 6 };
const LEAST_SPEED = 0.01;
const EYE_NAMES: Control[] = Object.values(EYES);

/** What the layers need to know of one model and persona. */
class Fitting {
  readonly vocabulary: Vocabulary;
  readonly lids: Mix;
  readonly shutsEyes: (control: Control) => number;
  readonly opensMouth: (control: Control) => number;
  /** The persona's `emotion_speed`: a control's rate of approach to a goal, per second. */
  readonly speedOf: (control: Control, goal: number) => number;

  constructor(
    readonly controls: Controls,
    readonly persona: Persona,
  ) {
    this.vocabulary = new Vocabulary(controls, persona);
    this.lids = this.vocabulary.lids();
    const shuts = overlapWith(this.lids);
    const opens = overlapWith(this.vocabulary.resolve("aa"));
    // Where the model has its own rule, three-vrm applies it.
    const unruled = (rule = "none") => rule === "none";
    this.shutsEyes = (c) =>
      unruled(c.expression?.overrideBlink) && !this.lids.has(c) ? shuts(c) : 0;
    this.opensMouth = (c) => (unruled(c.expression?.overrideMouth) ? opens(c) : 0);

    const usual = numberOr(persona.emotion_speed?.default, EASE.face, LEAST_SPEED);
    const decay = numberOr(persona.emotion_speed?.decay, 0, LEAST_SPEED);
    const speeds = new Map<Control, number>();
    for (const [name, speed] of entries(persona.emotion_speed?.per_emotion)) {
      for (const control of this.vocabulary.resolve(name).keys()) {
        speeds.set(control, numberOr(speed, usual, LEAST_SPEED));
      }
    }
    this.speedOf = (control, goal) => (goal === 0 && decay) || (speeds.get(control) ?? usual);
  }

  /** Adds so much of a name to the weights of this frame. */
  add(name: string, amount: number): void {
    const { weights } = this.controls;
    for (const [control, share] of amount > 0 ? this.vocabulary.resolve(name) : []) {
      weights.set(control, Math.min(1, (weights.get(control) ?? 0) + amount * share));
    }
  }
}

export class Face {
  /** Lip-sync: set it before each frame, and to `{}` in silence. It is shown without easing. */
  sounds: Sounds = {};
  /** Where `lookLeft` and its kin turn the gaze. */
  readonly looking = { x: 0, y: 0 };
  /** Falls to 0 while `eyes_closed` pauses the blinks and glances. */
  awake = 1;

  private fitting: Fitting | undefined;
  private emotions: Weights = {};
  private expression: ExpressionMessage | undefined;
  private eyesReset = false;
  private play: Play | undefined;
  private blink: EyeHabits["blink"];
  /** All the cues of the play, and those of them that hold at this frame. */
  private playCues: FaceCue[] = [];
  private cues: FaceCue[] = [];
  private target: Mix | undefined;
  private readonly eased: Mix = new Map();
  private speaking = 0;

  fit(controls: Controls, persona: Persona): void {
    if (controls !== this.fitting?.controls) this.eased.clear();
    this.fitting = new Fitting(controls, persona);
    this.target = this.play = undefined;
  }

  feel(emotions: Weights): void {
    this.emotions = emotions;
    this.eyesReset = false;
    this.target = undefined;
  }

  express(expression: ExpressionMessage | undefined): void {
    this.expression = expression;
    if (expression) this.eyesReset = false;
    this.target = undefined;
  }

  /** Opens eyes that an emotion or an expression holds shut, until the next one. */
  resetEyes(): void {
    this.eyesReset = true;
    this.target = undefined;
  }

  /** Sets the model's controls for the frame at `now`, `clipTime` into the clip of `play`. */
  update(now: number, elapsed: number, play: Play, clipTime: number): void {
    if (!this.fitting) return;
    this.readClip(this.fitting, play, clipTime);
    this.target ??= this.compose(this.fitting);
    const { weights } = this.fitting.controls;
    weights.clear();
    for (const control of this.target.keys()) this.eased.set(control, this.eased.get(control) ?? 0);
    for (const [control, value] of this.eased) {
      const goal = this.target.get(control) ?? 0;
      const rate = this.fitting.speedOf(control, goal);
      const next =
        Math.abs(goal - value) < 1e-3 ? goal : MathUtils.damp(value, goal, rate, elapsed);
      if (next === 0) this.eased.delete(control);
      else this.eased.set(control, next);
      if (next > 0 && !EYE_NAMES.includes(control)) weights.set(control, next);
    }
    this.speak(this.fitting, elapsed);
    this.moveEyes(this.fitting, now, elapsed);
  }

  /** Adds to the frame that `update` has set. */
  raiseBrows(amount: number): void {
    if (this.fitting) this.fitting.add("brows_up", amount);
  }

  private readClip({ persona }: Fitting, play: Play, clipTime: number): void {
    const { descriptor } = play;
    if (play !== this.play) {
      this.play = play;
      this.playCues = [...cuesIn(descriptor.expressions), ...overrideCues(persona, play)];
      this.blink = { ...persona.defaults?.blink, ...descriptor.blink };
    }
    const frame = clipTime * numberOr(descriptor.fps, 30);
    const cues = this.playCues.filter(
      (cue) => frame >= numberOr(cue.start_frame, 0) && frame <= numberOr(cue.end_frame, frame),
    );
    if (cues.length !== this.cues.length || cues.some((cue, i) => cue !== this.cues[i])) {
      this.cues = cues;
      this.target = undefined;
    }
  }

  private compose({ vocabulary }: Fitting): Mix {
    const asked = (weights: Weights, resolve?: (name: string) => Mix) => {
      const mix = vocabulary.mix(weights, resolve);
      if (this.eyesReset) mix.delete(EYES.closed);
      return mix;
    };
    const target = asked(this.emotions);
    const rank = (cue: FaceCue) => Number(cue.priority) || 0;
    for (const cue of [...this.cues].sort((a, b) => rank(a) - rank(b))) {
      for (const [control, weight] of vocabulary.mix(cue.targets)) target.set(control, weight);
    }
    if (this.expression) {
      const intensity = MathUtils.clamp(this.expression.intensity ?? 1, 0, 1);
      for (const [control, weight] of target) target.set(control, weight * (1 - intensity));
      const mix = asked({ [this.expression.name]: intensity }, (name) =>
        vocabulary.expression(name),
      );
      for (const [control, weight] of mix) {
        target.set(control, weight + (target.get(control) ?? 0));
      }
    }
    const moods = [...target].filter(([control]) => MOODS.includes(keyOf(control.name)));
    const total = moods.reduce((sum, [, weight]) => sum + weight, 0);
    if (total > 1) for (const [control, weight] of moods) target.set(control, weight / total);
    return target;
  }

  private speak(fitting: Fitting, elapsed: number): void {
    const { controls, vocabulary, opensMouth } = fitting;
    const { weights, opposed } = controls;
    const { sounds } = this;
    opposed.clear();
    const vowels = VOWELS.reduce((sum, vowel) => sum + (sounds[vowel] ?? 0), 0);
    const loudness = CONSONANTS.reduce((sum, { name }) => sum + (sounds[name] ?? 0), vowels);
    this.speaking = MathUtils.damp(this.speaking, loudness > 0 ? 1 : 0, EASE.speaking, elapsed);
    if (loudness === 0 && this.speaking < 1e-3) return;

    let open = 0;
    for (const [control, weight] of weights) open += weight * opensMouth(control);
    if (open > MOUTH_WHILE_SPEAKING) {
      const kept = MathUtils.lerp(1, MOUTH_WHILE_SPEAKING / open, this.speaking);
      for (const [control, weight] of weights) {
        if (opensMouth(control) > 0) weights.set(control, weight * kept);
      }
      open *= kept;
    }

    // Each consonant has the part of the mouth that those before it leave, and the vowels the rest.
    const room = Math.max(0, 1 - open);
    let [free, forVowels] = [1, 1];
    for (const { name, shown, narrows } of CONSONANTS) {
      const weight = Math.min(free, sounds[name] ?? 0);
      fitting.add(name, weight * shown * room);
      free -= weight;
      forVowels -= weight * narrows;
    }
    for (const vowel of VOWELS) {
      fitting.add(vowel, ((sounds[vowel] ?? 0) * room * forVowels) / Math.max(1, vowels));
    }
    // Fading a laugh for each p would make the eyes flicker, so only its open mouth is taken away.
    const shut = open * Math.min(1, sounds.PP ?? 0);
    for (const [control, share] of shut > 0 ? vocabulary.resolve("aa") : []) {
      opposed.set(control, shut * share);
    }
  }

  private moveEyes({ controls, lids, shutsEyes }: Fitting, now: number, elapsed: number): void {
    const { weights } = controls;
    const held = (control: Control) => this.eased.get(control) ?? 0;
    const closed = held(EYES.closed);
    this.awake = MathUtils.damp(this.awake, closed > EYES_CLOSED.pausesAbove ? 0 : 1, 30, elapsed);

    const blink = blinkAt(now, this.blink) * this.awake;
    const lowered = Math.max(Math.min(closed, EYES_CLOSED.cap), blink);
    if (lowered > 0) {
      let shut = 0;
      for (const [control, weight] of weights) shut += weight * shutsEyes(control);
      for (const [control, share] of lids) {
        const weight = lowered * share * Math.max(0, 1 - shut);
        weights.set(control, Math.max(weight, weights.get(control) ?? 0));
      }
    }

    this.looking.x = held(EYES.left) - held(EYES.right);
    this.looking.y = held(EYES.up) - held(EYES.down);
  }
}
