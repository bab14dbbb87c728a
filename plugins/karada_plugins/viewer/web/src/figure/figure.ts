/** A model, stood on the floor facing the camera, ready to be posed. */

import { type VRM, VRMUtils } from "@pixiv/three-vrm";
import {
  type Box3,
  Group,
  Mesh,
  type Object3D,
  type Raycaster,
  SkinnedMesh,
  Texture,
  Vector3,
} from "three";
import { Controls } from "../face/controls";
import type { Bone, Nodes } from "../rig/bones";
import type { Pose } from "../rig/pose";
import { recognise } from "../rig/recognise";
import { Stance } from "../rig/stance";
import { raiseHangingArms, toTPose } from "../rig/tpose";
import { measure } from "./bounds";
import { Skeleton } from "./skeleton";

/** A GLB outside these heights was exported in the wrong unit, and is given a person's. */
const HEIGHT_M = { least: 0.1, most: 10, usual: 1.7 };
/** Springs explode if they are stepped further than this at once. */
const LONGEST_STEP_S = 1 / 20;
/** After a gap this long the body has jumped, and hair should not whip after it. */
const PAUSE_S = 1;

function isPlausible(height: number): boolean {
  return height >= HEIGHT_M.least && height <= HEIGHT_M.most;
}

function declaredNodes(vrm: VRM): Nodes {
  const bones = Object.entries(vrm.humanoid.rawHumanBones);
  return new Map(bones.map(([bone, { node }]) => [bone as Bone, node]));
}

export class Figure {
  readonly root = new Group();
  readonly nodes: Nodes;
  readonly skeleton: Skeleton;
  readonly controls: Controls;
  /** Of the rest pose. */
  readonly bounds: Box3;
  readonly tpose: Stance;
  private settled = false;

  constructor(
    scene: Object3D,
    private readonly vrm: VRM | undefined,
  ) {
    this.root.add(scene);
    this.nodes = vrm ? declaredNodes(vrm) : recognise(scene);
    if (!vrm) this.root.quaternion.copy(new Stance(this.nodes).upright());
    else if (vrm.meta.metaVersion === "0") this.root.rotation.y = Math.PI;

    this.bounds = measure(this.root, this.nodes);
    const height = this.bounds.getSize(new Vector3()).y;
    if (!(height > 0)) throw new Error("it has nothing to draw");
    const scale = vrm ? this.unscaling(height) : isPlausible(height) ? 1 : HEIGHT_M.usual / height;
    this.root.scale.setScalar(scale);
    this.bounds.min.multiplyScalar(scale);
    this.bounds.max.multiplyScalar(scale);
    // A VRM's soles are at 0 by its standard, whatever trails lower.
    const sunk = new Stance(this.nodes).position("leftFoot").y < 0;
    if (!vrm || sunk) this.root.position.y = -this.bounds.min.y;
    this.bounds.translate(this.root.position);
    this.root.updateMatrixWorld(true);

    const rest = new Stance(this.nodes);
    this.tpose = (vrm ? raiseHangingArms : toTPose)(rest.clone());
    this.skeleton = new Skeleton(this.nodes, rest, this.tpose);
    this.controls = new Controls(scene, vrm, this.nodes);
  }

  /** Takes a pose and the weights of its `controls`, `elapsed` seconds after the last. */
  update(pose: Pose, elapsed: number): void {
    this.skeleton.strike(pose);
    if (!this.settled || elapsed > PAUSE_S) {
      this.root.updateMatrixWorld(true);
      this.vrm?.springBoneManager?.reset();
      this.settled = true;
    }
    this.controls.apply(() => this.vrm?.update(Math.min(elapsed, LONGEST_STEP_S)));
  }

  /** The bone whose flesh a ray meets first. */
  boneUnder(ray: Raycaster): Bone | undefined {
    this.root.traverse((node) => {
      if (!(node instanceof SkinnedMesh)) return;
      node.computeBoundingBox();
      node.computeBoundingSphere();
    });
    const [hit] = ray.intersectObject(this.root);
    if (!hit) return undefined;
    let carrier = hit.object;
    const { skinIndex, skinWeight } = (hit.object as Mesh).geometry.attributes;
    if (hit.object instanceof SkinnedMesh && hit.face && skinIndex && skinWeight) {
      const vertex = hit.face.a;
      const weights = [0, 1, 2, 3].map((slot) => skinWeight.getComponent(vertex, slot));
      const strongest = skinIndex.getComponent(vertex, weights.indexOf(Math.max(...weights)));
      carrier = hit.object.skeleton.bones[strongest] ?? carrier;
    }
    return this.skeleton.boneAt(carrier) ?? "hips";
  }

  dispose(): void {
    this.root.removeFromParent();
    // Decoded images live outside the heap, where the collector feels no pressure to free them.
    this.root.traverse((node) => {
      for (const material of node instanceof Mesh ? [node.material].flat() : []) {
        const uniforms = Object.values<{ value: unknown }>(material.uniforms ?? {});
        for (const value of [...Object.values(material), ...uniforms.map((u) => u.value)]) {
          if (value instanceof Texture) value.image?.close?.();
        }
      }
    });
    VRMUtils.deepDispose(this.root);
  }

  /**
   * What undoes the scale of a VRM's root. Its springs, colliders and outlines are in metres, and
   * ignore that scale. A scale that only converts units, as from centimetres, stays.
   */
  private unscaling(height: number): number {
    const scale = Math.abs(this.nodes.get("hips")?.getWorldScale(new Vector3()).y ?? 1);
    return isPlausible(height / scale) ? 1 / scale : 1;
  }
}
