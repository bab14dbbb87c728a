/** What models and clips share of reading glTF. */

import { LoadingManager } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const MAGIC = "glTF";

export function startsWith(bytes: ArrayBuffer, text: string): boolean {
  return new TextDecoder().decode(bytes.slice(0, text.length)) === text;
}

export function isGlb(bytes: ArrayBuffer): boolean {
  return bytes.byteLength >= 20 && startsWith(bytes, MAGIC);
}

/** Why a file that should be a model or a clip is none. */
export function describeStranger(bytes: ArrayBuffer, wanted: string): string {
  if (bytes.byteLength === 0) return "the file is empty";
  if (startsWith(bytes, "version https://git-lfs"))
    return "it is a Git LFS pointer: run git lfs pull";
  return `it is not ${wanted}`;
}

interface Contents {
  extensionsUsed?: string[];
  extensionsRequired?: string[];
}

/** The JSON of a GLB, once it is known to be whole. */
export function contentsOf(bytes: ArrayBuffer): Contents {
  const header = new DataView(bytes);
  const length = header.getUint32(8, true);
  if (length > bytes.byteLength) {
    throw new Error(`the file is cut short: ${bytes.byteLength} of ${length} bytes`);
  }
  return JSON.parse(new TextDecoder().decode(bytes.slice(20, 20 + header.getUint32(12, true))));
}

// biome-ignore lint/suspicious/noExplicitAny: any part of a user's file may have any shape
export type Json = any;

export function isObject(value: Json): boolean {
  return !!value && typeof value === "object";
}

export function objectsIn(list: Json): Json[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** Some exporters write `null` for a field that they should leave out. */
function dropNulls(part: Json): void {
  for (const key of Object.keys(part)) {
    if (isObject(part[key])) dropNulls(part[key]);
    else if (part[key] === null && !Array.isArray(part)) delete part[key];
  }
}

const TRANSFORM_LENGTHS = { translation: 3, rotation: 4, scale: 3, matrix: 16 };

/** Mends what three.js would stop at, and the host lets pass. */
function tidy(json: Json): void {
  dropNulls(json);
  const nodes: Json[] = json.nodes ?? [];
  for (const part of [json.scenes, nodes, json.meshes].flatMap(objectsIn)) {
    if ("name" in part) part.name = String(part.name);
  }
  for (const node of objectsIn(nodes)) {
    for (const [key, length] of Object.entries(TRANSFORM_LENGTHS)) {
      if (node[key]?.length !== length || !node[key].every?.(Number.isFinite)) delete node[key];
    }
  }
  if (!json.scenes?.[json.scene ?? 0]?.nodes?.length) {
    const children = new Set(nodes.flatMap((node) => node?.children ?? []));
    json.scenes = [{ nodes: [...nodes.keys()].filter((index) => !children.has(index)) }];
    json.scene = 0;
  }
}

/** A loader for this file, which follows no link out of it. */
export async function loaderFor(contents: Contents): Promise<GLTFLoader> {
  const manager = new LoadingManager();
  manager.setURLModifier((url) => (/^(blob|data):/.test(url) ? url : "data:,"));
  const loader = new GLTFLoader(manager);
  loader.register((parser) => {
    tidy(parser.json); // three.js reads some fields before it calls `beforeRoot`
    return { name: "tidy" };
  });
  if (contents.extensionsUsed?.some((name) => name.endsWith("_meshopt_compression"))) {
    const { MeshoptDecoder } = await import("three/addons/libs/meshopt_decoder.module.js");
    loader.setMeshoptDecoder(MeshoptDecoder);
  }
  return loader;
}
