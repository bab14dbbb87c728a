/**
 * Fits a clip's arms to another build.
 *
 * The angle that keeps a wide body's arms clear of it makes a slim one's stand out, and hands that
 * meet in front of narrow shoulders miss each other in front of broad ones. A descriptor's `arms`
 * says which build its clip was made for, and both are then corrected at the shoulder.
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

const joint = new Quaternion();
const fix = new Quaternion();
const upper = new Vector3();
const wrist = new Vector3();

export function isArmBuild(value: unknown): value is ArmBuild {
  const { out, shoulder, radius } = (value ?? {}) as ArmBuild;
  return [out, shoulder, radius].every(Number.isFinite) && shoulder > 0;
}

export function fitArms({ turns }: Pose, made: ArmBuild, own: ArmBuild): void {
  for (const side of SIDES) {
    const out = outward(side);
    const [collar, arm] = [turns.of(`${side}Shoulder`), turns.of(`${side}UpperArm`)];
    // In the chest's frame, from the shoulder joint, in arm lengths.
    upper.set(out, 0, 0).applyQuaternion(joint.multiplyQuaternions(collar, arm));
    wrist
      .set(out, 0, 0)
      .applyQuaternion(turns.of(`${side}LowerArm`))
      .applyQuaternion(joint);
    wrist.lerp(upper, 0.5);
    const fromMiddle = made.shoulder + out * wrist.x;

    const hanging = MathUtils.smoothstep(-upper.y, 0.3, 0.85);
    fix.setFromAxisAngle(Z, out * hanging * MathUtils.degToRad(own.out - made.out));
    joint.premultiply(fix);
    wrist.applyQuaternion(fix);

    const inFront = MathUtils.smoothstep(wrist.z, 0.1, 0.4);
    const nearMiddle = 1 - MathUtils.smoothstep(fromMiddle / made.shoulder, 0.4, 1.4);
    const wanted = fromMiddle + PALM * (own.radius - made.radius) - own.shoulder;
    const reach = Math.hypot(wrist.x, wrist.z) || 1;
    const heading = (x: number) => Math.asin(MathUtils.clamp(x / reach, -1, 1));
    const swing = MathUtils.clamp(
      heading(wanted) - heading(out * wrist.x),
      -MOST_SWING,
      MOST_SWING,
    );
    joint.premultiply(fix.setFromAxisAngle(Y, out * swing * inFront * nearMiddle));

    arm.copy(collar).invert().multiply(joint);
  }
}
