/** Mends a model's document before it is loaded, so that a flaw in one part costs only that part. */

import { isObject, type Json, objectsIn } from "../gltf";

const SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness";
/** three-vrm refuses any other. `karada check` reports the licence that the file really has. */
const VRM_LICENCE = "https://vrm.dev/licenses/1.0/";

/** three.js no longer reads these materials, and would draw them white. */
function useDiffuseColours(material: Json): void {
  const old = material.extensions?.[SPECULAR_GLOSSINESS];
  if (!old) return;
  const fallback = material.pbrMetallicRoughness;
  material.pbrMetallicRoughness = {
    baseColorFactor: old.diffuseFactor ?? fallback?.baseColorFactor,
    baseColorTexture: old.diffuseTexture ?? fallback?.baseColorTexture,
    metallicFactor: 0,
    // A texture's glossiness is not read, and its factor of 1 would make a mirror.
    roughnessFactor: old.specularGlossinessTexture ? 0.7 : 1 - (old.glossinessFactor ?? 1),
  };
}

function dropMissingTextures(json: Json, part: Json): void {
  for (const [key, value] of Object.entries<Json>(part)) {
    if (!key.endsWith("Texture")) {
      if (isObject(value)) dropMissingTextures(json, value);
      continue;
    }
    const texture = json.textures?.[value?.index];
    const image = json.images?.[texture?.source];
    const view = json.bufferViews?.[image?.bufferView];
    const hasPixels = image?.bufferView === undefined ? image?.uri : json.buffers?.[view?.buffer];
    if (!(hasPixels || texture?.extensions)) delete part[key];
  }
}

function repairVrm1(json: Json, vrm: Json): void {
  json.extensionsUsed = [...(json.extensionsUsed ?? []), "VRMC_vrm"];
  if (vrm.specVersion !== "1.0-beta") vrm.specVersion = "1.0";
  vrm.meta = { ...vrm.meta, licenseUrl: VRM_LICENCE };
  const bones = Object.entries<Json>(vrm.humanoid?.humanBones ?? {});
  vrm.humanoid = {
    humanBones: Object.fromEntries(bones.filter(([, bone]) => json.nodes?.[bone?.node])),
  };

  // three-vrm binds these in callbacks that nothing awaits, so their errors cannot be caught.
  const hasMaterial = (bind: Json) => json.materials?.[bind.material];
  for (const group of [vrm.expressions?.preset, vrm.expressions?.custom].filter(isObject)) {
    for (const [name, expression] of Object.entries<Json>(group)) {
      group[name] = {
        ...expression,
        morphTargetBinds: objectsIn(expression?.morphTargetBinds).filter(
          (bind) => json.meshes?.[json.nodes?.[bind.node]?.mesh] && bind.index >= 0,
        ),
        materialColorBinds: objectsIn(expression?.materialColorBinds).filter(
          (bind) => hasMaterial(bind) && Array.isArray(bind.targetValue),
        ),
        textureTransformBinds: objectsIn(expression?.textureTransformBinds).filter(hasMaterial),
      };
    }
  }
}

function repairVrm0(json: Json, vrm: Json): void {
  vrm.meta = { ...vrm.meta };
  const humanBones = objectsIn(vrm.humanoid?.humanBones).filter(({ node }) => json.nodes?.[node]);
  vrm.humanoid = { humanBones };
  for (const group of objectsIn(vrm.blendShapeMaster?.blendShapeGroups)) {
    group.binds = objectsIn(group.binds).filter(
      (bind) => json.meshes?.[bind.mesh] && bind.index >= 0,
    );
  }
}

export function repair(json: Json): void {
  for (const material of objectsIn(json.materials)) {
    useDiffuseColours(material);
    dropMissingTextures(json, material);
  }
  for (const primitive of objectsIn(json.meshes).flatMap((mesh) => objectsIn(mesh.primitives))) {
    if (!json.materials?.[primitive.material]) delete primitive.material;
  }
  const { VRMC_vrm, VRM } = json.extensions ?? {};
  if (isObject(VRMC_vrm)) repairVrm1(json, VRMC_vrm);
  else if (isObject(VRM)) repairVrm0(json, VRM);
}
