/** Reads FBX, VRMA, GLB and BVH into one shape. The content decides the format, not the name. */

import {
  type AnimationClip,
  Loader,
  LoadingManager,
  type Object3D,
  type Skeleton,
  SkinnedMesh,
  Texture,
} from "three";
import { BVHLoader } from "three/addons/loaders/BVHLoader.js";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import type { GLTFParser } from "three/addons/loaders/GLTFLoader.js";
import { contentsOf, describeStranger, isGlb, loaderFor, objectsIn, startsWith } from "../gltf";
import type { Bone, Nodes } from "../rig/bones";
import { tidyBvh } from "./bvh";

export interface Recording {
  root: Object3D;
  /** The first that moves the body is the clip. */
  takes: AnimationClip[];
  /** Their bind poses, for files whose nodes rest in a frame of the motion. */
  skeletons: Skeleton[];
  /** A VRMA says which node is which bone, and promises a T-pose. */
  declared?: Nodes;
}

/** A clip may carry a whole character. Only its skeleton is worth decoding. */
function keepSkeleton({ json }: GLTFParser): void {
  for (const node of json.nodes ?? []) {
    node.mesh = node.skin = node.camera = node.extensions = undefined;
  }
  for (const animation of json.animations ?? []) {
    animation.channels = objectsIn(animation.channels).filter((channel) =>
      ["rotation", "translation", "scale"].includes(channel.target.path),
    );
  }
}

async function readGltf(bytes: ArrayBuffer): Promise<Recording> {
  const loader = await loaderFor(contentsOf(bytes));
  // The loader insists on a Draco decoder up front, though no mesh will reach it.
  loader.setDRACOLoader({ preload() {} } as never);
  loader.register((parser) => ({ name: "skeleton", beforeRoot: async () => keepSkeleton(parser) }));
  const { scene: root, animations, parser } = await loader.parseAsync(bytes, "");
  const nodes: Object3D[] = await parser.getDependencies("node");
  for (const node of nodes) if (!node.parent && node !== root) root.add(node);
  const recording = { root, takes: animations, skeletons: await parser.getDependencies("skin") };

  const humanBones = parser.json.extensions?.VRMC_vrm_animation?.humanoid?.humanBones;
  if (!humanBones) return recording;
  const declared: Nodes = new Map();
  for (const [bone, entry] of Object.entries<{ node: number } | null>(humanBones)) {
    const node = entry && nodes[entry.node];
    if (node) declared.set(bone as Bone, node);
  }
  return declared.size > 0 ? { ...recording, declared } : recording;
}

class NoTextures extends Loader {
  override load(): Texture {
    return new Texture();
  }
}

const OLD_TICKS_A_SECOND = 46_186_158_000;
const NEW_TICKS_A_SECOND = 141_120_000;

/** Since FBX 2019.5 the header's TCDefinition may choose longer ticks, which three.js ignores. */
function hasNewTimeBase(bytes: ArrayBuffer): boolean {
  const header = new TextDecoder("latin1").decode(bytes.slice(0, 65_536));
  const [, text, byte] = /TCDefinition(?::\s*(\d+)|I(.))/s.exec(header) ?? [];
  return (text ? Number(text) : (byte?.charCodeAt(0) ?? 127)) !== 127;
}

function readFbx(bytes: ArrayBuffer): Recording {
  const manager = new LoadingManager().addHandler(/./, new NoTextures());
  let root: Object3D;
  try {
    root = new FBXLoader(manager).parse(bytes, "");
  } catch (error) {
    const version = /FileVersion: (\d+)/.exec(String(error))?.[1];
    throw new Error(
      version
        ? `FBX version ${version} is too old: export it again as FBX 2011 or later`
        : `the FBX is damaged or cut short (${error})`,
    );
  }
  const skeletons: Skeleton[] = [];
  root.traverse((node) => node instanceof SkinnedMesh && skeletons.push(node.skeleton));
  const slower = hasNewTimeBase(bytes) ? OLD_TICKS_A_SECOND / NEW_TICKS_A_SECOND : 1;
  for (const take of root.animations) {
    take.tracks = take.tracks.filter(({ name }) => !name.includes(".morphTargetInfluences"));
    // Tracks may share their times, so each gets a copy.
    for (const track of take.tracks) track.times = track.times.map((time) => time * slower);
    take.resetDuration();
  }
  return { root, takes: root.animations, skeletons };
}

function readBvh(text: string): Recording {
  try {
    const { skeleton, clip } = new BVHLoader().parse(tidyBvh(text));
    // Some files move every joint by its own offset again; only the root's travel is meant.
    const [root, hips] = skeleton.bones as Object3D[] as [Object3D, Object3D];
    const travelling = [root, ...(root.children.length === 1 ? [hips] : [])];
    clip.tracks = clip.tracks.filter(
      ({ name }) =>
        !name.endsWith(".position") || travelling.some((node) => name === `${node.name}.position`),
    );
    return { root, takes: [clip], skeletons: [] };
  } catch {
    throw new Error("the BVH is damaged or cut short");
  }
}

export async function readRecording(bytes: ArrayBuffer): Promise<Recording> {
  if (isGlb(bytes)) return readGltf(bytes);
  if (startsWith(bytes, "Kaydara FBX Binary")) return readFbx(bytes);
  const text = new TextDecoder().decode(bytes);
  if (/^\s*HIERARCHY/i.test(text)) return readBvh(text);
  if (text.includes("FBXHeaderExtension")) return readFbx(bytes);
  throw new Error(describeStranger(bytes, "an FBX, VRMA, GLB or BVH file"));
}
