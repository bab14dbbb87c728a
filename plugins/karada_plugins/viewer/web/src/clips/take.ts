/** One take of a recording, which can put the recording's own skeleton at any moment. */

import type { AnimationClip, Interpolant, KeyframeTrack, Object3D } from "three";
import { JOINTS, type Nodes, type Part } from "../rig/bones";

type Property = "position" | "quaternion" | "scale";

interface Channel {
  node: Object3D;
  property: Property;
  keys: number;
  curve: Interpolant;
}

/** Present on every track, and aware of glTF's cubic splines, but missing from the typings. */
type Interpolated = KeyframeTrack & { createInterpolant(): Interpolant };

export class Take {
  readonly name: string;
  readonly duration: number;
  private readonly channels: Channel[] = [];

  constructor(
    clip: AnimationClip,
    root: Object3D,
    private readonly nodes: Nodes,
  ) {
    this.name = clip.name;
    this.duration = Math.max(0, clip.duration);
    for (const track of clip.tracks) {
      const [, name, property] = /^(.*)\.(position|quaternion|scale)$/.exec(track.name) ?? [];
      const node = name && (root.getObjectByName(name) ?? root.getObjectByProperty("uuid", name));
      if (!node || track.times.length === 0) continue;
      const curve = (track as Interpolated).createInterpolant();
      this.channels.push({ node, property: property as Property, keys: track.times.length, curve });
    }
  }

  /** Keys a second, in the busiest track. */
  get rate(): number {
    return Math.max(...this.channels.map(({ keys }) => keys - 1)) / (this.duration || 1);
  }

  /** Whether it moves the hips, or anything that carries them, from place to place. */
  get travels(): boolean {
    const hips = this.nodes.get("hips");
    return this.channels.some(
      ({ node, property }) => property === "position" && hips && node.getObjectById(hips.id),
    );
  }

  get moved(): Set<Part> {
    const turned = this.channels.filter(({ property }) => property === "quaternion");
    const joints = JOINTS.filter(({ bone }) => turned.some((c) => c.node === this.nodes.get(bone)));
    return new Set(joints.map(({ part }) => part));
  }

  seek(time: number): void {
    for (const { node, property, curve } of this.channels) {
      node[property].fromArray(curve.evaluate(time));
      if (property === "quaternion") node.quaternion.normalize();
    }
  }
}
