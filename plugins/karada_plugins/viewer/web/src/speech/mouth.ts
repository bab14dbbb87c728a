/** The mouth at any moment of a sound: a function of the time alone, so the same on every screen. */

import { CONSONANTS, type Sound, type Sounds, VOWELS } from "../face/sounds";

/** Seconds into the sound, a viseme and its weight. Each is held until the next. */
export type Key = [number, string, number];

/** Lips start for a shape this long before it, and leave it as long after. So nothing lags. */
const BLEND_S = 0.04;
const LOUDNESS_STEP_S = 0.02;
/** The lips meet for at least this long, so that a screen at 30 frames a second shows it. */
const LEAST_CONTACT_S = 0.04;
const CONSONANT_NAMES = CONSONANTS.map(({ name }) => name);

/** One list of keys of a `tts-play`'s `lipsync`, in which a plugin may have put anything. */
export function keysOf(lipsync: unknown, list: "visemes" | "consonants"): Key[] | undefined {
  const keys = (lipsync as Record<string, unknown> | null)?.[list];
  const isKey = (key: unknown) =>
    Array.isArray(key) && Number.isFinite(key[0]) && Number.isFinite(key[2]);
  return Array.isArray(keys) && keys.every(isKey) ? keys : undefined;
}

/** For a sound that the server has not analysed. */
export function keysByLoudness(sound: AudioBuffer): Key[] {
  const samples = sound.getChannelData(0);
  const step = Math.round(LOUDNESS_STEP_S * sound.sampleRate);
  const levels: number[] = [];
  for (let at = 0; at < samples.length; at += step) {
    const part = samples.subarray(at, at + step);
    levels.push(Math.sqrt(part.reduce((sum, sample) => sum + sample * sample, 0) / step));
  }
  const loud = levels.reduce((most, level) => Math.max(most, level), 0.02);
  return levels.map((level, index) => [
    (index * step) / sound.sampleRate,
    "aa",
    level < 0.04 * loud ? 0 : Math.sqrt(level / loud),
  ]);
}

/** The index of the last entry that starts by `time`, or 0 if none does. */
export function lastAtOrBefore(entries: [number, ...unknown[]][], time: number): number {
  let [low, high] = [0, entries.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((entries[middle] as [number])[0] <= time) low = middle;
    else high = middle;
  }
  return low;
}

/** Adds to `sounds` what a line shows at `now`. */
export function shape(
  sounds: Sounds,
  line: { start: number; end: number; keys?: Key[]; consonants?: Key[] | undefined },
  now: number,
): void {
  const [time, end] = [now - line.start, line.end - line.start];
  addKeys(sounds, line.keys ?? [], VOWELS, time, end);
  addKeys(sounds, line.consonants ?? [], CONSONANT_NAMES, time, end);
}

function addKeys(sounds: Sounds, keys: Key[], names: readonly Sound[], time: number, end: number) {
  const reach = 2 * BLEND_S + LEAST_CONTACT_S;
  for (let index = lastAtOrBefore(keys, time - reach); index < keys.length; index++) {
    const [from, viseme, weight] = keys[index] as Key;
    if (from >= Math.min(end, time + reach)) break;
    const name = names.find((each) => each === viseme);
    if (!name || weight <= 0) continue;
    const until = Math.min(keys[index + 1]?.[0] ?? end, end);
    const before = sounds[name] ?? 0;
    if (name === "PP" || name === "FF") {
      // Blending must not keep the lips from meeting, so it lies outside the key.
      const held = Math.max(until - from, LEAST_CONTACT_S);
      const outside = Math.abs(time - (from + until) / 2) - held / 2;
      const share = blended(BLEND_S - 1.5 * outside);
      sounds[name] = Math.max(before, share * Math.min(1, weight));
    } else {
      const share = blended(time - from) - blended(time - until);
      if (share > 0) sounds[name] = before + share * weight;
    }
  }
}

/** How much of a change shows, so many seconds after it. */
function blended(since: number): number {
  const part = Math.min(1, Math.max(0, (since + BLEND_S) / (2 * BLEND_S)));
  return part * part * (3 - 2 * part);
}
