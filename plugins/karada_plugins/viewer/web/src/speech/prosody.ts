/**
 * What the speech asks of the body at any moment: its stresses, questions, breaths and pauses.
 *
 * It is a function of the lines and the time. A line asks for nothing before a page can know of it,
 * so nothing jumps when one arrives, and it is forgotten soon after its end, so a page that joins
 * late needs only the last few to agree with the others.
 */

import { MathUtils } from "three";
import { chance } from "../face/eyes";
import type { Span } from "../wire";
import { type Key, lastAtOrBefore } from "./mouth";

const { clamp, smoothstep } = MathUtils;

/** Seconds into the sound, and a strength from 0 to 1. */
type Stress = [number, number];

/** What a `tts-play`'s `lipsync` tells of a line, beside the mouth. */
export interface Phrase {
  stresses: Stress[];
  question: boolean;
  endsSentence: boolean;
  /** As it was announced, whether or not it is interrupted. */
  seconds: number;
}

/** A line of speech. Its `end` moves if it is interrupted, and its `keys` may come late. */
export interface Spoken {
  start: number;
  end: number;
  keys?: Key[];
  phrase?: Phrase;
  /** It goes on from the piece of a stream before it. */
  continues?: boolean;
}

/** A stretch of a line in which the voice sounds, by the server's clock. */
interface Voice {
  from: number;
  until: number;
  line: Spoken;
}

/** Each is from 0 to 1, but `sway` and `tilt`, which go to either side, from -1 to 1. */
export type Accents = Record<
  "nod" | "sway" | "brows" | "tilt" | "breath" | "pause" | "sentenceEnd",
  number
>;

/** All of these are seconds. */
const NOD = { down: 0.16, up: 0.34, afterStress: 0.05, apart: 0.45 };
const BROWS = { up: 0.16, down: 0.55 };
const BREATH = { in: 0.35, out: 1.1, leastWarning: 0.1 };
const PAUSE = { least: 0.25, settled: 1, held: 1.6, resume: 0.5 };
const ENDING = { before: 0.9, after: 0.8 };
const FADE_S = 0.5;
const MEMORY_S = PAUSE.held + 2 * PAUSE.resume;
/** A stress weaker than this leaves the brows alone. */
const BROWS_FROM = 0.65;

/** Reads a `lipsync`, in which a plugin may have put anything. */
export function phraseOf(lipsync: unknown, seconds: number): Phrase {
  const { stresses, question, ends_sentence, stream } = (lipsync ?? {}) as Record<string, unknown>;
  const isStress = (each: unknown): each is Stress =>
    Array.isArray(each) && Number.isFinite(each[0]) && Number.isFinite(each[1]);
  const given = (Array.isArray(stresses) ? stresses : []).filter(isStress);
  // A head cannot nod at every syllable, so of two that are close the stronger counts.
  const kept: Stress[] = [];
  for (const [time, strength] of given.sort((a, b) => a[0] - b[0])) {
    const last = kept[kept.length - 1];
    const stress: Stress = [time, clamp(strength, 0, 1)];
    if (!last || time - last[0] >= NOD.apart) kept.push(stress);
    else if (stress[1] > last[1]) kept[kept.length - 1] = stress;
  }
  return {
    seconds,
    stresses: kept,
    question: question === true,
    endsSentence: typeof ends_sentence === "boolean" ? ends_sentence : stream !== true,
  };
}

export class Prosody {
  private lines: Spoken[] = [];
  private readonly voiced = new WeakMap<Key[], Span[]>();

  follow(line: Spoken, now: number): void {
    this.lines = [...this.lines.filter(({ end }) => end + MEMORY_S > now), line];
    this.lines.sort((a, b) => a.start - b.start);
  }

  /** The line that it follows from that time, give or take `slack` seconds. */
  lineFrom(time: number, slack: number): Spoken | undefined {
    return this.lines.find(({ start, end }) => end > start && Math.abs(start - time) < slack);
  }

  at(now: number): Accents {
    const accents = { nod: 0, sway: 0, brows: 0, tilt: 0, breath: 0, pause: 0, sentenceEnd: 0 };
    const recent: Voice[] = [];
    for (const line of this.lines) {
      const { start, end } = line;
      if (end <= start || now > end + MEMORY_S) continue;
      const spans = this.spansOf(line);
      addStresses(accents, line, now);
      addEnding(accents, line, spans, now);
      for (let i = lastAtOrBefore(spans, now - start - MEMORY_S); i < spans.length; i++) {
        const [from, until] = spans[i] as Span;
        if (start + from > now + BREATH.in) break;
        if (i > 0 || !line.continues || from >= PAUSE.least) addBreath(accents, line, from, now);
        if (start + from < end)
          recent.push({ from: start + from, until: Math.min(start + until, end), line });
      }
    }
    accents.pause = pauseAt(recent, now);
    return accents;
  }

  /** When the voice sounds, in seconds into the line. A gap too short for a pause is bridged. */
  private spansOf({ keys }: Spoken): Span[] {
    if (!keys) return [];
    let spans = this.voiced.get(keys);
    if (spans) return spans;
    spans = [];
    for (const [index, [from, viseme, weight]] of keys.entries()) {
      if (viseme === "sil" || weight <= 0) continue;
      const until = keys[index + 1]?.[0] ?? Number.POSITIVE_INFINITY;
      const last = spans[spans.length - 1];
      if (last && from - last[1] < PAUSE.least) last[1] = until;
      else spans.push([from, until]);
    }
    this.voiced.set(keys, spans);
    return spans;
  }
}

/** Rises to 1 in the `rise` seconds before `since` is 0, and is back at 0 `fall` seconds after. */
function pulse(since: number, rise: number, fall: number): number {
  return smoothstep(since, -rise, 0) - smoothstep(since, 0, fall);
}

/** From -1 to 1, and the same on every page for the same moment of the same line. */
function sideOf({ start }: Spoken, time: number): number {
  // Pages may differ in the last digits of `start`, so a sine is used where a hash would jump.
  return Math.sin(start * 1.7 + 2 * Math.PI * chance(Math.round(time * 100), 5));
}

function addStresses(accents: Accents, line: Spoken, now: number): void {
  const stresses = line.phrase?.stresses ?? [];
  const time = now - line.start;
  const left = 1 - smoothstep(now - line.end, 0, FADE_S);
  for (let i = lastAtOrBefore(stresses, time - 1); left > 0 && i < stresses.length; i++) {
    const [at, strength] = stresses[i] as Stress;
    if (at > time + NOD.down) break;
    const since = time - Math.max(at + NOD.afterStress, NOD.down);
    // Voices stress nearly every word, so the weaker stresses are played down.
    const nod = left * strength ** 1.75 * pulse(since, NOD.down, NOD.up);
    accents.nod = Math.min(1, accents.nod + nod);
    const sway = left * strength * sideOf(line, at) * pulse(since, NOD.down, 2 * NOD.up);
    accents.sway = clamp(accents.sway + sway, -1, 1);
    const brows = smoothstep(strength, BROWS_FROM, 1) * pulse(since, BROWS.up, BROWS.down);
    accents.brows = Math.max(accents.brows, left * brows);
  }
}

function addEnding(accents: Accents, line: Spoken, spans: Span[], now: number): void {
  const { start, end, phrase } = line;
  if (!phrase || !(phrase.endsSentence || phrase.question)) return;
  const voiceEnds =
    start + Math.min(spans[spans.length - 1]?.[1] ?? phrase.seconds, phrase.seconds);
  const since = now - Math.max(start, voiceEnds - ENDING.before);
  const left = 1 - smoothstep(now - end, ENDING.after - FADE_S, ENDING.after);
  accents.sentenceEnd = Math.max(accents.sentenceEnd, left * smoothstep(since, 0, 0.2));
  if (!phrase.question) return;
  const asking = left * smoothstep(since, 0, 0.6);
  const side = chance(line.keys?.length ?? 0, 6) < 0.5 ? -1 : 1;
  accents.tilt = clamp(accents.tilt + side * asking, -1, 1);
  accents.brows = Math.max(accents.brows, 0.8 * asking);
}

/** For a voice that sets in `from` seconds into the line. */
function addBreath(accents: Accents, { start, end }: Spoken, from: number, now: number): void {
  const begins = Math.max(from - BREATH.in, Math.min(0, from - BREATH.leastWarning));
  const breath = pulse(now - start - begins - BREATH.in, BREATH.in, BREATH.out);
  const left = 1 - smoothstep(now - end, 0, BREATH.out);
  accents.breath = Math.max(accents.breath, left * breath);
}

/** How far a pause has set in. After a line it is let go, since `talk` may go on with no voice. */
function pauseAt(voices: Voice[], now: number): number {
  let deepest = 0;
  voices.forEach(({ until, line }, i) => {
    const letGo = Math.max(until + PAUSE.held, line.end);
    const resumed = Math.min(voices[i + 1]?.from ?? now, letGo, now);
    const depth = smoothstep(resumed - until, PAUSE.least, PAUSE.settled);
    deepest = Math.max(deepest, depth * (1 - smoothstep(now - resumed, 0, PAUSE.resume)));
  });
  return deepest;
}
