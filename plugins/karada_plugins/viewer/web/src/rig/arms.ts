/**
 * Fits a clip's arms to another build.
 *
 * The angle that keeps a wide body's arms clear of it makes a slim one's stand out. Hands that meet
 * in front of narrow shoulders miss each other in front of broad ones, and a gesture that suits
 * short arms sprawls on long ones. A descriptor's `arms` says which build its clip was made for,
 * and all three are then corrected at the shoulder.
 */

import { MathUtils, Quaternion, Vector3 } from "three";
import { outward, SIDES } from "./bones";
import type { Pose } from "./pose";
import { Y, Z } from "./stance";

export interface ArmBuild {
  /** Degrees from the vertical at which a hanging arm just clears the body. */
  out: number;
  /** From the middle of the body to a shoulder joint, in lengths from shoulder to wrist. */
  shoulder: number;
  /** Of the forearm, in the same lengths. Thick hands meet sooner than thin ones. */
  radius: number;
}

/** Radians. */
const MOST_SWING = 0.6;
/** From the wrist joint to the skin of the palm, in forearm radii. */
const PALM = 0.7;
/** The part of an arm's swing that the wrist undoes. */
const WRIST_SHARE = 0.7;

const joint = new Quaternion();
const fix = new Quaternion();
const upper = new Vector3();
const wrist = new Vector3();
const up = new Vector3();

export function isArmBuild(value: unknown): value is ArmBuild {
  const { out, shoulder, radius } = (value ?? {}) as ArmBuild;
  return [out, shoulder, radius].every(Number.isFinite) && shoulder > 0;
}

function wayIn({ shoulder, radius }: ArmBuild): number {
  return Math.max(shoulder - PALM * radius, 0.05);
}

export function fitArms({ turns }: Pose, made: ArmBuild, own: ArmBuild): void {
  for (const side of SIDES) {
    const out = outward(side);
    const [collar, arm] = [turns.of(`${side}Shoulder`), turns.of(`${side}UpperArm`)];
    const forearm = turns.of(`${side}LowerArm`);
    // In the chest's frame, from the shoulder joint, in arm lengths.
    upper.set(out, 0, 0).applyQuaternion(joint.multiplyQuaternions(collar, arm));
    wrist.set(out, 0, 0).applyQuaternion(forearm).applyQuaternion(joint);
    wrist.lerp(upper, 0.5);
    const aside = out * wrist.x;

    const hanging = MathUtils.smoothstep(-upper.y, 0.3, 0.85);
    fix.setFromAxisAngle(Z, out * hanging * MathUtils.degToRad(own.out - made.out));
    joint.premultiply(fix);
    wrist.applyQuaternion(fix);

    const inFront = MathUtils.smoothstep(wrist.z, 0.1, 0.4);
    // A hand keeps its part of the way from the shoulder to where palms meet. Outside the
    // shoulder it only ever comes closer, and not where a big head may be.
    const scale = wayIn(own) / wayIn(made);
    const raised = MathUtils.smoothstep(wrist.y, 0.1, 0.6);
    const wanted = aside * (aside < 0 ? scale : MathUtils.lerp(Math.min(scale, 1), 1, raised));
    const reach = Math.hypot(wrist.x, wrist.z) || 1;
    const heading = (x: number) => Math.asin(MathUtils.clamp(x / reach, -1, 1));
    const swing = MathUtils.clamp(
      heading(wanted) - heading(out * wrist.x),
      -MOST_SWING,
      MOST_SWING,
    );
    const turned = out * swing * inFront;
    joint.premultiply(fix.setFromAxisAngle(Y, turned));
    arm.copy(collar).invert().multiply(joint);

    // The wrist gives way, so that palms which met flat still do.
    up.copy(Y).applyQuaternion(joint.multiply(forearm).invert());
    turns.of(`${side}Hand`).premultiply(fix.setFromAxisAngle(up, -WRIST_SHARE * turned));
  }
}
