/**
 * Frames a figure, and keeps it in the picture whatever it does.
 *
 * The picture holds still through a clip: it is made large enough for all of it as it begins.
 * Like the pose, it is a function of the plays and the server's clock.
 */

import { MathUtils, PerspectiveCamera, Quaternion, Vector3 } from "three";
import type { Motion } from "../clips/motion";
import { numberOr } from "../face/eyes";
import type { Showing, Timeline } from "../playback/timeline";
import type { Pose } from "../rig/pose";
import type { Persona } from "../wire";
import type { Outline } from "./outline";
import {
  asShot,
  EDGES,
  FIELD_OF_VIEW,
  Framing,
  PITCH,
  type Reach,
  type Shot,
  TAPER,
} from "./shots";
import { IN_THE_MIDDLE, type Placement } from "./staging";

/** Seconds. It backs off before a hand can leave the picture, and comes in again slowly. */
const EASE_S = { widen: 0.5, narrow: 1.5 };
const ORBIT_RATE = 14;
const MOST_PLAYS = 12;

const centre = new Vector3();
const toWorld = new Quaternion();

export class Camera {
  readonly lens = new PerspectiveCamera(FIELD_OF_VIEW);
  /** This page's choice, which beats the one saved for the skin, which beats the persona's. */
  chosen: Shot | undefined;
  saved: string | undefined;
  /** Where the user has put the figure in each shot. */
  placementFor: (shot: Shot) => Placement = () => IN_THE_MIDDLE;
  /** Where the user has moved it in the studio: radians around and above, and a magnification. */
  readonly orbit = { around: 0, above: 0, zoom: 1 };
  /** Above 1, leaves more room around the figure, and a little more in a close shot. */
  margin = 1;

  private preferred: { shot?: string; zoom?: number; raise?: number } = {};
  private readonly eased = { ...this.orbit };
  private framing: Framing | undefined;
  private reaches = new WeakMap<Motion, Reach>();
  private plays: Showing[] = [];

  get shot(): Shot {
    return this.chosen ?? asShot(this.saved) ?? asShot(this.preferred.shot) ?? "full";
  }

  prefer(camera: Persona["camera"]): void {
    this.preferred = typeof camera === "string" ? { shot: camera } : { ...camera };
  }

  update(outline: Outline, timeline: Timeline, pose: Pose, now: number, elapsed: number): void {
    const { orbit, eased, lens } = this;
    const placement = this.placementFor(this.shot);
    for (const key of ["around", "above", "zoom"] as const) {
      eased[key] = MathUtils.damp(eased[key], orbit[key], ORBIT_RATE, elapsed);
    }
    const framing = this.frame(outline, placement.angle);
    const reach = framing.measure(pose, this.reachAt(framing, timeline, now));
    // A figure that was made small has room already, and should stay where it was put.
    const needed = MathUtils.smoothstep(placement.zoom, 0.7, 1);
    for (const edge of EDGES) {
      reach[edge] = MathUtils.lerp(framing.atRest[edge], reach[edge], needed);
    }

    const fitted = framing.half(reach);
    const halfHeight = (reach.top + reach.bottom) / 2;
    const tuned = this.shot === (asShot(this.preferred.shot) ?? "full") ? this.preferred : {};
    centre.copy(framing.anchor);
    centre.x += framing.pan(reach);
    // A close shot keeps its lower edge, so the height that a narrow picture has to spare is above.
    centre.y += (this.shot === "full" ? halfHeight : fitted) - reach.bottom;
    centre.y += numberOr(tuned.raise, 0, -1) * 2 * halfHeight;
    // Zooming in on a full shot should end at the face, not at the belt.
    if (eased.zoom > 1 && this.shot === "full") centre.y += halfHeight * 0.6 * (1 - 1 / eased.zoom);
    centre.applyQuaternion(toWorld.copy(framing.view).invert());

    const margin = this.shot === "full" ? this.margin : Math.cbrt(this.margin);
    const distance = (fitted * margin) / (numberOr(tuned.zoom, 1, 0.1) * eased.zoom * TAPER);
    const around = framing.around + eased.around;
    lens.position.setFromSphericalCoords(distance, Math.PI / 2 - eased.above - PITCH, around);
    lens.position.add(centre);
    lens.lookAt(centre);
    lens.near = distance / 20;
    lens.far = distance + 10 * outline.figure.bounds.max.y;
    // The placement moves and scales the finished picture, so the perspective stays the same.
    lens.zoom = placement.zoom;
    const { aspect } = lens;
    lens.setViewOffset(aspect, 1, -placement.x * aspect, placement.y, aspect, 1);
  }

  private frame(outline: Outline, angle: number): Framing {
    const { framing: old, shot } = this;
    const { aspect } = this.lens;
    // The camera goes the other way round than the figure seems to turn.
    const around = -MathUtils.degToRad(angle);
    if (
      old?.outline === outline &&
      old.shot === shot &&
      old.aspect === aspect &&
      old.around === around
    ) {
      return old;
    }
    this.reaches = new WeakMap();
    this.framing = new Framing(outline, shot, aspect, around);
    return this.framing;
  }

  /** The room that the recent plays need, each eased in over those before it. */
  private reachAt(framing: Framing, timeline: Timeline, now: number): Reach {
    const { plays } = this;
    const { showing } = timeline;
    if (showing && showing.since !== plays[plays.length - 1]?.since) plays.push(showing);
    else if (showing) plays[plays.length - 1] = showing;
    const settled = (play?: Showing) => play && Math.abs(now - play.since) >= EASE_S.narrow;
    while (plays.length > MOST_PLAYS || settled(plays[1])) plays.shift();

    const reach = { ...framing.atRest };
    plays.forEach((play, i) => {
      const wanted = this.reachOf(play, framing, timeline);
      for (const edge of EDGES) {
        const seconds = wanted[edge] > reach[edge] ? EASE_S.widen : EASE_S.narrow;
        const weight = i === 0 ? 1 : MathUtils.smoothstep(now - play.since, 0, seconds);
        reach[edge] = MathUtils.lerp(reach[edge], wanted[edge], weight);
      }
    });
    return reach;
  }

  /** The room that a clip needs from its first frame to its last. */
  private reachOf({ motion, play }: Showing, framing: Framing, timeline: Timeline): Reach {
    if (!motion) return framing.atRest;
    const reach =
      this.reaches.get(motion) ??
      framing.measureAll(() => timeline.preview(motion, play.descriptor));
    this.reaches.set(motion, reach);
    return reach;
  }
}
