/** Where the avatar looks in each state: at the user to listen, away to think, and both to talk. */

import { MathUtils } from "three";
import type { Play } from "../playback/play";
import type { EyeHabits, Persona } from "../wire";
import { chance, latest, numberOr } from "./eyes";

/** From -1 to 1: x to the figure's left, y up. */
export interface Direction {
  x: number;
  y: number;
}

/** How firmly each state holds the eyes on the user, whatever the head does. */
const CONTACT = new Map([
  ["listen", 1],
  ["talk", 0.7],
]);
/** Seconds from one look to the next, and the furthest that a look goes. */
const THINKING = { period: 3.2, x: 0.65, y: 0.6 };
const TALKING = { period: 4.6, x: 0.55, y: 0.25, held: 0.9 };

/** The states in which an avatar that stands turned looks where its body faces. */
const ABSORBED = ["idle", "think", "write"];
/** The head's share of a turn to the camera; then, in degrees, its limit and where it gives up. */
const TO_CAMERA = { share: 0.8, most: 50, from: 80, until: 120 };

export function eyeMovementOf(persona: Persona, play: Play): EyeHabits["eye_movement"] & object {
  return { ...persona.defaults?.eye_movement, ...play.descriptor.eye_movement };
}

/** From 0 to 1. */
export function contactIn(play: Play): number {
  return CONTACT.get(play.state) ?? 0;
}

export function addressesUser(play: Play): boolean {
  return !ABSORBED.includes(play.state);
}

/** Degrees to its left by which the head turns to face the camera, at a staging's `angle`. */
export function turnToCamera(angle: number): number {
  const { share, most, from, until } = TO_CAMERA;
  const able = 1 - MathUtils.smoothstep(Math.abs(angle), from, until);
  return able * MathUtils.clamp(-share * angle, -most, most);
}

/** The resting gaze that the persona or the clip's descriptor gives. */
export function restIn(persona: Persona, play: Play): Direction {
  const { rest } = eyeMovementOf(persona, play);
  return { x: numberOr(rest?.x, 0, -1), y: numberOr(rest?.y, 0, -1) };
}

/** How far the state looks away from the user, where a shift of the gaze takes `shift` seconds. */
export function awayIn(play: Play, now: number, shift: number): Direction {
  const side = (slot: number) => (chance(slot, 8) < 0.5 ? -1 : 1) * (0.7 + 0.3 * chance(slot, 9));
  // A clip with a resting gaze of its own has chosen where to look.
  if (play.descriptor.eye_movement?.rest) return { x: 0, y: 0 };
  if (play.state === "think") {
    const { slot, since } = latest(now, THINKING.period, 7);
    const x = MathUtils.lerp(side(slot - 1), side(slot), MathUtils.smoothstep(since, 0, shift));
    return { x: THINKING.x * x, y: THINKING.y };
  }
  if (play.state === "talk") {
    const { slot, since } = latest(now, TALKING.period, 7);
    const away =
      MathUtils.smoothstep(since, 0, shift) - MathUtils.smoothstep(since - TALKING.held, 0, shift);
    return { x: TALKING.x * away * side(slot), y: TALKING.y * away * (2 * chance(slot, 10) - 1) };
  }
  return { x: 0, y: 0 };
}
