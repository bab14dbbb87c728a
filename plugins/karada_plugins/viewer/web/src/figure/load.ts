/** Reads a model file: VRM 0.x, VRM 1.0, or a GLB with a humanoid skeleton. */

import { type VRM, VRMLoaderPlugin, VRMRequiredHumanBoneName, VRMUtils } from "@pixiv/three-vrm";
import { SkinnedMesh } from "three";
import type { GLTFParser } from "three/addons/loaders/GLTFLoader.js";
import { contentsOf, describeStranger, isGlb, loaderFor } from "../gltf";
import { staticUrl } from "../link/http";
import { Figure } from "./figure";
import { repair } from "./repair";

async function dracoDecoder() {
  const { DRACOLoader } = await import("three/addons/loaders/DRACOLoader.js");
  return new DRACOLoader().setDecoderPath(staticUrl("draco/"));
}

/** Reads a VRM, and goes without any optional part that cannot be read. */
function vrmPlugin(parser: GLTFParser): VRMLoaderPlugin {
  const plugin = new VRMLoaderPlugin(parser, { autoUpdateHumanBones: false });
  const optional = {
    vrmExpressionManager: plugin.expressionPlugin,
    vrmLookAt: plugin.lookAtPlugin,
    vrmFirstPerson: plugin.firstPersonPlugin,
    vrmSpringBoneManager: plugin.springBonePlugin,
    vrmNodeConstraintManager: plugin.nodeConstraintPlugin,
  };
  for (const [result, part] of Object.entries(optional)) {
    const read = part.afterRoot.bind(part);
    part.afterRoot = (gltf) =>
      read(gltf).catch((error) => {
        console.warn(`The model goes without its ${result}:`, error);
        gltf.userData[result] = null;
      });
  }
  return plugin;
}

export async function readFigure(bytes: ArrayBuffer): Promise<Figure> {
  if (!isGlb(bytes)) throw new Error(describeStranger(bytes, "a VRM or GLB file"));
  const contents = contentsOf(bytes);
  if (contents.extensionsRequired?.includes("KHR_texture_basisu")) {
    throw new Error("its textures are KTX2: export it again with PNG, JPEG or WebP textures");
  }
  const loader = await loaderFor(contents);
  loader.register((parser) => ({ name: "repair", beforeRoot: async () => repair(parser.json) }));
  loader.register(vrmPlugin);
  const compressed = contents.extensionsUsed?.includes("KHR_draco_mesh_compression");
  const draco = compressed ? await dracoDecoder() : undefined;
  if (draco) loader.setDRACOLoader(draco);
  const { scene, userData } = await loader.parseAsync(bytes, "").finally(() => draco?.dispose());

  const vrm: VRM | undefined = userData.vrm;
  if (vrm) {
    const bones = Object.values(VRMRequiredHumanBoneName);
    if (!bones.every((bone) => scene.getObjectById(vrm.humanoid.getRawBoneNode(bone)?.id ?? -1))) {
      throw new Error("its skeleton is not in its scene: export it again with its armature");
    }
    // Poses go straight to the model's own bones.
    vrm.humanoid.normalizedHumanBonesRoot.removeFromParent();
    VRMUtils.removeUnnecessaryVertices(scene);
    VRMUtils.combineSkeletons(scene);
  }
  scene.traverse((node) => {
    // Bounds are those of the rest pose, so a close-up of a crouch would lose its eyes and hair.
    node.frustumCulled = false;
    if (node instanceof SkinnedMesh) node.normalizeSkinWeights();
  });
  return new Figure(scene, vrm);
}
