/**
 * The one path from any recording to a `Motion`.
 *
 * A bone's turn is measured in the world, from where that bone would be in a T-pose. That takes
 * the file's bone axes, units, rest pose and extra bones out of the matter.
 */

import { MathUtils, type Matrix4, Quaternion, type Skeleton, type Vector3 } from "three";
import { type Bone, JOINTS, type Nodes } from "../rig/bones";
import { Build } from "../rig/build";
import { Pose, Rotations, standAtEase } from "../rig/pose";
import { nameOf, recognise } from "../rig/recognise";
import { AXES, nearest, Stance, Y, Z } from "../rig/stance";
import { isNeutral, standsUp, toTPose } from "../rig/tpose";
import type { Recording } from "./formats";
import type { Motion } from "./motion";
import { Take } from "./take";
import { type Footing, keepInPlace } from "./travel";

/** A longer clip is sampled more coarsely: this is ten minutes at 30 frames a second, 15 MB. */
const MOST_FRAMES = 18_000;
/** Radians. A clip that opens turned further than this was not made to face a camera. */
const TURNED_AWAY = 0.7;
const QUARTER = Math.PI / 2;

function bindStance(nodes: Nodes, skeletons: Skeleton[]): Stance | undefined {
  for (const { bones, boneInverses } of skeletons) {
    const matrices = new Map<Bone, Matrix4>();
    for (const [bone, node] of nodes) {
      const inverse = boneInverses[bones.findIndex(({ name }) => name === node.name)];
      if (inverse) matrices.set(bone, inverse.clone().invert());
    }
    if (JOINTS.every(({ bone }) => matrices.has(bone) || !nodes.has(bone))) {
      return new Stance(nodes, matrices);
    }
  }
  return undefined;
}

/** Motion capture often opens with one frame of T-pose, for calibration. */
function opensWithCalibration(first: Stance, second: Stance): boolean {
  return (["leftUpperArm", "rightUpperArm"] as const).some(
    (arm) => first.rotation(arm).angleTo(second.rotation(arm)) > 0.7,
  );
}

/** The rotation of the recording's world that has the figure upright and facing the camera. */
function faceCamera(opening: Stance, rest: Stance, tpose: Stance): Quaternion {
  const carried = (bone: Bone, axis: Vector3) =>
    axis.clone().applyQuaternion(opening.rotation(bone).multiply(tpose.rotation(bone).invert()));
  const up = nearest(AXES, carried("hips", Y));
  // Along the same axis at rest and in motion, the figure is not lying down: the file is z-up.
  const tipped = isNeutral(rest) && up === nearest(AXES, rest.span("hips", "head"));
  const upright = new Quaternion().setFromUnitVectors(tipped ? up : Y, Y);

  const forward = carried("hips", Z).add(carried("head", Z)).applyQuaternion(upright);
  const heading = Math.atan2(forward.x, forward.z);
  if (Math.abs(heading) < TURNED_AWAY || Math.hypot(forward.x, forward.z) < 1) return upright;
  const square = Math.round(heading / QUARTER) * QUARTER;
  const turn = Math.abs(heading - square) < 0.3 ? square : heading;
  return upright.premultiply(new Quaternion().setFromAxisAngle(Y, -turn));
}

function firstTake({ takes, root }: Recording, nodes: Nodes): Take {
  if (takes.length === 0) throw new Error("it holds no animation");
  const take = takes.map((clip) => new Take(clip, root, nodes)).find(({ moved }) => moved.size > 0);
  if (!take) throw new Error("it moves no bone of the body");
  return take;
}

export function retarget(recording: Recording): Motion {
  const nodes = recording.declared ?? recognise(recording.root);
  const take = firstTake(recording, nodes);
  const rate = MathUtils.clamp(Math.round(take.rate), 30, 60);
  const frames = MathUtils.clamp(Math.round(take.duration * rate) + 1, 2, MOST_FRAMES);
  const rest = new Stance(nodes);
  const stanceAt = (frame: number) => {
    take.seek((take.duration * frame) / (frames - 1));
    return new Stance(nodes);
  };
  const first = opensWithCalibration(stanceAt(0), stanceAt(1)) ? 1 : 0;
  const opening = stanceAt(first);

  let tpose = rest;
  let view = new Quaternion();
  if (!recording.declared) {
    const neutral = [rest, bindStance(nodes, recording.skeletons)].find((s) => s && isNeutral(s));
    tpose = toTPose((neutral ?? (standsUp(rest) ? rest : opening)).clone());
    view = faceCamera(opening, rest, tpose);
  }
  const build = new Build(tpose);
  // A bind pose may be in other units than the motion.
  const leg = new Build(opening).leg;
  const { moved, travels } = take;
  const ease = standAtEase(new Pose(), 0);

  const turns = new Float32Array(frames * JOINTS.length * 4);
  const footings: Footing[] = [];
  const world = new Rotations();
  const previous = new Rotations();
  for (let frame = 0; frame < frames; frame++) {
    const stance = stanceAt(Math.max(frame, first));
    for (const { bone, index, parent, part } of JOINTS) {
      const above = parent ? world.at(parent.index) : new Quaternion();
      const here = world.at(index).copy(above);
      if (stance.has(bone)) {
        here.copy(view).multiply(stance.rotation(bone)).multiply(tpose.rotation(bone).invert());
      }
      const turn = moved.has(part)
        ? above.clone().invert().multiply(here)
        : ease.turns.at(index).clone();
      if (turn.dot(previous.at(index)) < 0) turn.set(-turn.x, -turn.y, -turn.z, -turn.w);
      previous.at(index).copy(turn);
      turn.toArray(turns, (frame * JOINTS.length + index) * 4);
    }
    const place = (bone: Bone) => stance.position(bone).applyQuaternion(view).divideScalar(leg);
    const body = place("hips");
    body.y = travels ? body.y - build.depth(world) / build.leg : 0;
    footings.push({ body, feet: place("leftFoot").lerp(place("rightFoot"), 0.5) });
  }
  if (turns.some(Number.isNaN)) throw new Error("its keys hold values that are not numbers");

  const shifts = new Float32Array(frames * 3);
  // A VRMA need not give its bones any length, and then there is nothing to measure travel by.
  if (footings.every(({ body }) => Number.isFinite(body.lengthSq()))) {
    shifts.set(keepInPlace(footings, rate).flatMap((shift: Vector3) => shift.toArray()));
  }
  const parts = new Set(JOINTS.map(({ part }) => part));
  const unmoved = [...parts].filter((part) => !moved.has(part) && !part.endsWith("Fingers"));
  const bones = Object.fromEntries([...nodes].map(([bone, node]) => [bone, nameOf(node)]));
  return { take: take.name, bones, duration: take.duration, frames, turns, shifts, unmoved };
}
