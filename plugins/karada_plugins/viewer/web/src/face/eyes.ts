/** Blinks and glances. They are drawn from the server's clock, so every screen blinks together. */

import { MathUtils } from "three";
import type { EyeHabits } from "../wire";

/** Of the model's range of gaze. */
const GLANCE = { x: 0.22, y: 0.1 };
const GLANCE_S = 0.06;

/** Evenly spread in [0, 1), and the same for the same arguments in every browser. */
export function chance(slot: number, salt: number): number {
  let bits = Math.imul((slot % 2 ** 31) ^ salt, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** Time is cut into slots of `period` seconds, and one thing happens somewhere in each. */
export function latest(now: number, period: number, salt: number): { slot: number; since: number } {
  const moment = (slot: number) => (slot + 0.7 * chance(slot, salt)) * period;
  let slot = Math.floor(now / period);
  if (moment(slot) > now) slot--;
  return { slot, since: now - moment(slot) };
}

export function numberOr(value: unknown, fallback: number, least = 0): number {
  return typeof value === "number" && value >= least ? value : fallback;
}

/** How far the lids are down, from 0 to 1. */
export function blinkAt(now: number, habit: EyeHabits["blink"] = {}): number {
  if (habit.auto === false) return 0;
  const { since } = latest(now, numberOr(habit.rate_s, 3.8, 0.1), 1);
  const shut = numberOr(habit.close_ms, 70) / 1000;
  const held = shut + numberOr(habit.hold_ms, 40) / 1000;
  const open = held + numberOr(habit.open_ms, 130) / 1000;
  const depth = MathUtils.smoothstep(since, 0, shut) - MathUtils.smoothstep(since, held, open);
  return depth * Math.min(1, numberOr(habit.intensity, 1));
}

/** Where the eyes have strayed from their resting gaze. */
export function glanceAt(now: number, habit: EyeHabits["eye_movement"] = {}): [number, number] {
  if (habit.auto === false) return [0, 0];
  const { slot, since } = latest(now, numberOr(habit.saccade_rate_s, 1.8, 0.1), 2);
  const arrived = MathUtils.smoothstep(since, 0, GLANCE_S);
  const stray = (salt: number) =>
    MathUtils.lerp(chance(slot - 1, salt), chance(slot, salt), arrived) * 2 - 1;
  return [GLANCE.x * stray(3), GLANCE.y * stray(4)];
}
