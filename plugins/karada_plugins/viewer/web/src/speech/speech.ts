/** What the avatar is saying on this page: the lines that the server announces, and their ends. */

import { causeOf } from "../cause";
import type { Sounds } from "../face/sounds";
import { download } from "../link/http";
import { notify } from "../notices";
import type { Viewer } from "../viewer";
import type { Setup } from "../wire";
import { Loudspeaker, type Run, type Timed } from "./loudspeaker";
import { type Key, keysByLoudness, keysOf, shape } from "./mouth";
import { phraseOf, type Spoken } from "./prosody";
import { Resampler } from "./resampler";

const SOUNDS_AHEAD = 4;
/** A replay after a reconnect tells of the same line, to within rounding. */
const SAME_START_S = 0.002;
/** A line outlives its end by this much, while the lips close and the caption is read. */
const LINGER_S = 0.4;

interface TtsPlay {
  url: string | null;
  text: string | null;
  audio_duration_s: number;
  offset_s: number;
  server_time: number;
  lipsync: unknown;
}

interface TtsPreload {
  url: string;
  stream?: boolean;
  /** The file itself, in base64. */
  audio?: string;
}

interface Stream extends Run {
  resampler: Resampler;
  /** Pieces are resampled in order, whichever is fetched first. */
  resampled: Promise<unknown>;
}

export interface Line extends Timed, Spoken {
  run?: Stream;
  loading?: boolean;
  /** The next piece of its stream follows it, so its end is no news to the app. */
  continued?: boolean;
  url?: string | null;
  text?: string | null;
  consonants?: Key[];
  /** Played by the host app, on this page alone. */
  own?: boolean;
  over?: boolean;
}

export class Speech {
  readonly loudspeaker: Loudspeaker;
  private lines: Line[] = [];
  private readonly fetched = new Map<string, Promise<AudioBuffer>>();
  private readonly pieces = new Map<string, Promise<ArrayBuffer>>();
  private timer = 0;

  constructor(
    private readonly viewer: Viewer,
    muted: boolean,
  ) {
    const { connection, clock, events, face } = viewer;
    const { messages } = connection;
    this.loudspeaker = new Loudspeaker(clock, muted);
    messages.on("tts-preload", (message) => this.preload(message as TtsPreload));
    messages.on("tts-play", (message) => this.follow(message as TtsPlay));
    messages.on("tts-stop", () => this.stop());
    messages.on("state_full", (state) => {
      this.loudspeaker.tabs.join(state.avatar);
      // A replay has no message for speech that was interrupted meanwhile.
      if (!state.audio) this.cut(clock.now(), (line) => !line.own);
    });
    events.on("setup", ({ spoken }) => this.recall(spoken));
    events.on("frame", ({ now }) => {
      const sounds: Sounds = {};
      for (const line of this.lines) shape(sounds, line, now);
      face.sounds = sounds;
    });
  }

  /** The line to caption. */
  lineAt(now: number): Line | undefined {
    return this.lines.filter(({ start }) => start <= now).pop();
  }

  setMuted(muted: boolean): void {
    this.loudspeaker.setMuted(muted);
    for (const line of this.lines) void this.load(line);
  }

  /** Plays a file on this page alone, at once. */
  async playOwn(file: ArrayBuffer): Promise<void> {
    const sound = await this.loudspeaker.decode(file);
    const start = this.viewer.clock.now() + 0.05;
    this.add({ start, end: start + sound.duration, sound, keys: keysByLoudness(sound), own: true });
  }

  /** `unannounced` keeps the end from the app. */
  stop(unannounced = false): void {
    this.fetched.clear();
    this.pieces.clear();
    for (const line of this.lines) line.over ||= unannounced;
    this.cut(this.viewer.clock.now());
    for (const line of this.lines) line.text = null;
  }

  private follow({ url, text, lipsync, audio_duration_s, offset_s, server_time }: TtsPlay): void {
    const start = server_time - offset_s;
    const known = (line: Line) => line.url === url && Math.abs(line.start - start) < SAME_START_S;
    if (this.lines.some(known) || offset_s >= audio_duration_s) return;
    const line: Line = { url, text, ...lineOf(start, audio_duration_s, lipsync) };
    if (isStreamed(lipsync)) this.joinToStream(line);
    this.add(line);
    void this.load(line);
  }

  /** Lines from before this page joined make no sound here, but they still move the body. */
  private recall(spoken: Setup["spoken"]): void {
    const { prosody } = this.viewer.bodyLanguage;
    const now = this.viewer.clock.now();
    const newest = this.lines[this.lines.length - 1]?.start ?? Number.NEGATIVE_INFINITY;
    const missed: Line[] = [];
    spoken.forEach(({ start, end, audio_duration_s, text, lipsync }, i) => {
      const before = spoken[i - 1];
      const joined = before && Math.abs(before.end - start) < SAME_START_S;
      const continues = Boolean(joined && isStreamed(before.lipsync) && isStreamed(lipsync));
      const known = prosody.lineFrom(start, SAME_START_S);
      if (known) known.continues ||= continues;
      // The socket has yet to bring a line that is newer than all, and not over.
      else if (end > start && (end <= now || start < newest)) {
        const line = { ...lineOf(start, audio_duration_s, lipsync), end, continues, over: true };
        missed.push(Object.assign(line, { text: end > now ? text : null }));
        prosody.follow(line, now);
      }
    });
    this.lines.unshift(...missed);
    this.settle();
  }

  private joinToStream(line: Line): void {
    const last = this.lines[this.lines.length - 1];
    if (last?.run && Math.abs(last.end - line.start) < SAME_START_S) {
      last.continued = line.continues = true;
      line.end += last.end - line.start;
      line.start = last.end;
      line.run = last.run;
    } else {
      const resampler = new Resampler(this.loudspeaker.sampleRate);
      line.run = { resampler, resampled: Promise.resolve() };
    }
  }

  /** A line is announced before it starts, and until then the last one plays on. */
  private add(line: Line): void {
    this.lines.push(line);
    this.viewer.bodyLanguage.prosody.follow(line, this.viewer.clock.now());
    this.cut(line.start, (other) => other !== line);
  }

  private cut(time: number, which: (line: Line) => boolean = () => true): void {
    for (const line of this.lines.filter(which)) line.end = Math.min(line.end, time);
    this.settle();
  }

  /** By a timer and not by frames, which a hidden page has none of. */
  private settle(): void {
    clearTimeout(this.timer);
    const now = this.viewer.clock.now();
    const ended = this.lines.filter(({ over, end }) => !over && end <= now);
    for (const line of ended) line.over = true;
    this.lines = this.lines.filter(({ end }) => end + LINGER_S > now);
    this.loudspeaker.play(this.lines.filter(({ start, end }) => start < end));
    const next = Math.min(...this.lines.map(({ over, end }) => (over ? end + LINGER_S : end)));
    // No longer than a second, since the estimate of the server's clock may yet move.
    const wait = Math.min(next - now, 1) * 1000;
    if (this.lines.length > 0) this.timer = window.setTimeout(() => this.settle(), wait);
    for (const _ of ended.filter(({ continued }) => !continued))
      this.viewer.app.emit("audioEnded", {});
  }

  private preload({ url, stream, audio }: TtsPreload): void {
    if (this.loudspeaker.muted) return;
    if (stream) this.pieceAt(url, audio).catch(() => this.pieces.delete(url));
    else this.soundAt(url).catch(() => this.fetched.delete(url));
  }

  private async load(line: Line): Promise<void> {
    const { url, run } = line;
    if (!url || line.sound || line.loading || line.over) return;
    if (this.loudspeaker.muted && line.keys) return;
    line.loading = true;
    try {
      line.sound = await (run ? this.resampled(url, run) : this.soundAt(url));
      line.keys ??= keysByLoudness(line.sound);
      this.settle();
    } catch (error) {
      const message = `The avatar's speech cannot be played: ${causeOf(error)}`;
      notify(message, "error");
      this.viewer.app.emit("error", { message });
    } finally {
      line.loading = false;
      this.fetched.delete(url);
      this.pieces.delete(url);
    }
  }

  private resampled(url: string, run: Stream): Promise<AudioBuffer> {
    const sound = Promise.all([this.pieceAt(url), run.resampled]).then(([wav]) =>
      run.resampler.next(wav),
    );
    run.resampled = sound.catch(() => {});
    return sound;
  }

  private pieceAt(url: string, base64?: string): Promise<ArrayBuffer> {
    const sent = base64 && Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer;
    return remembered(this.pieces, url, () => (sent ? Promise.resolve(sent) : download(url)));
  }

  private soundAt(url: string): Promise<AudioBuffer> {
    const decode = (file: ArrayBuffer) => this.loudspeaker.decode(file);
    return remembered(this.fetched, url, () => download(url).then(decode));
  }
}

function lineOf(start: number, seconds: number, lipsync: unknown): Line {
  const line: Line = { start, end: start + seconds, phrase: phraseOf(lipsync, seconds) };
  line.keys = keysOf(lipsync, "visemes");
  line.consonants = keysOf(lipsync, "consonants");
  return line;
}

function isStreamed(lipsync: unknown): boolean {
  return (lipsync as { stream?: unknown } | null)?.stream === true;
}

/** What `cache` has for the URL, else what `load` gives. Only the latest few are kept. */
function remembered<Value>(cache: Map<string, Value>, url: string, load: () => Value): Value {
  const value = cache.get(url) ?? load();
  cache.set(url, value);
  for (const old of [...cache.keys()].slice(0, -SOUNDS_AHEAD)) cache.delete(old);
  return value;
}
