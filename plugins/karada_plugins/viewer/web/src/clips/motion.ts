/** A clip once it is read: evenly spaced poses, as plain data that fits any model. */

import { MathUtils } from "three";
import { type Bone, JOINTS, type Part } from "../rig/bones";
import type { Pose } from "../rig/pose";

export interface Motion {
  /** Which of the file's takes this is, and the file's own name for each bone. */
  take: string;
  bones: Partial<Record<Bone, string>>;
  duration: number;
  /** At least two: the first is at 0 and the last at `duration`. */
  frames: number;
  /** For each frame, a quaternion for each of `JOINTS`, on the same side as the frame before. */
  turns: Float32Array;
  /** For each frame, the three numbers of `Pose.shift`. */
  shifts: Float32Array;
  /** The parts of the body that the clip leaves alone. */
  unmoved: Part[];
}

const STRIDE = JOINTS.length * 4;

function mix(values: Float32Array, at: number, stride: number, weight: number): number {
  const from = values[at] as number;
  return from + ((values[at + stride] as number) - from) * weight;
}

export function sample(motion: Motion, time: number, pose: Pose): Pose {
  const { turns, shifts, frames, duration } = motion;
  const position = duration > 0 ? MathUtils.clamp(time / duration, 0, 1) * (frames - 1) : 0;
  const frame = Math.min(Math.floor(position), frames - 2);
  const weight = position - frame;
  for (const { index } of JOINTS) {
    const at = frame * STRIDE + index * 4;
    pose.turns
      .at(index)
      .set(
        mix(turns, at, STRIDE, weight),
        mix(turns, at + 1, STRIDE, weight),
        mix(turns, at + 2, STRIDE, weight),
        mix(turns, at + 3, STRIDE, weight),
      )
      .normalize();
  }
  const at = frame * 3;
  pose.shift.set(
    mix(shifts, at, 3, weight),
    mix(shifts, at + 1, 3, weight),
    mix(shifts, at + 2, 3, weight),
  );
  return pose;
}
