/**
 * Finds the humanoid bones in a skeleton that does not declare them.
 *
 * Rigs disagree on most names ("shoulder" is the collarbone in Mixamo and the upper arm in SMPL),
 * but all call a head a head, and much the same goes for hands and feet. So only those five are
 * found by name, and the rest by their place on the paths between them.
 *
 * The host's library/formats/humanoid.py has the same rules, to tell which files will play.
 */

import type { Object3D } from "three";
import { type Bone, type Digit, type Nodes, phalanges, SIDES, type Side } from "./bones";

const HEAD = /(head|頭)$/;
const HAND = /(hand|wrist|手首)$/;
const FOOT = /(foot|ankle|足首)$/;
const DIGITS: [Digit, RegExp][] = [
  ["Thumb", /thumb|finger0|親指/],
  ["Index", /index|finger1|人指/],
  ["Middle", /mid|finger2|中指/],
  ["Ring", /ring|finger3|薬指/],
  ["Little", /little|pinky|finger4|小指/],
];
const CONTROL = /^(ik|fk|pole|target|ctrl|mch|end|nub|top)$/;
const FILLER = /^(l|r|left|right|\d+|jnt|joint|bone|bind|def|j|jj|x)$/;
/** Bones that only spread a limb's twist, and Rigify's second halves of limbs. */
const TWIST = /twist|roll|捩|\.[LR]\.\d{3}$/i;

/** Loaders strip punctuation from names, and keep the original aside. */
export function nameOf(node: Object3D): string {
  const name: string = node.userData.originalName ?? node.userData.name ?? node.name;
  return name.replace(/^.*[:|]/, "");
}

function wordsOf(node: Object3D): string[] {
  return nameOf(node)
    .replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .replace(/\d+/g, " $& ")
    .toLowerCase()
    .split(/[\s_.-]+/)
    .filter(Boolean);
}

function sideOf(words: string[]): Side | undefined {
  const text = words.join(" ");
  if (/left|左|\bl(hand|wrist|foot|ankle)?\b/.test(text)) return "left";
  if (/right|右|\br(hand|wrist|foot|ankle)?\b/.test(text)) return "right";
  return undefined;
}

/** From the root of the file down to the node. */
function lineage(node: Object3D): Object3D[] {
  return node.parent ? [...lineage(node.parent), node] : [node];
}

function descendants(root: Object3D): Object3D[] {
  const nodes: Object3D[] = [];
  root.traverse((node) => node !== root && !("isMesh" in node) && nodes.push(node));
  return nodes;
}

function fork(first: Object3D, ...others: Object3D[]): Object3D {
  const lines = others.map(lineage);
  const shared = lineage(first).filter((node) => lines.every((line) => line.includes(node)));
  return shared[shared.length - 1] ?? first;
}

function between(top: Object3D, end: Object3D): Object3D[] {
  const line = lineage(end);
  return line.slice(line.indexOf(top) + 1, -1).filter((node) => !TWIST.test(nameOf(node)));
}

/** The deepest match outside any other match: controls and meshes sit near the root. */
function find(root: Object3D, pattern: RegExp, side?: Side): Object3D | undefined {
  const matches = descendants(root).filter((node) => {
    const words = wordsOf(node);
    const stem = words.filter((word) => !FILLER.test(word)).join("");
    return sideOf(words) === side && pattern.test(stem) && !words.some((w) => CONTROL.test(w));
  });
  return matches
    .filter((node) => !matches.some((other) => other !== node && lineage(node).includes(other)))
    .sort((a, b) => lineage(b).length - lineage(a).length)[0];
}

function need(root: Object3D, what: string, pattern: RegExp, side?: Side): Object3D {
  const node = find(root, pattern, side);
  if (node) return node;
  const some = descendants(root).map(nameOf).filter(Boolean).slice(0, 5).join(", ") || "none";
  throw new Error(`its skeleton is not humanoid: no bone is a ${what} (its bones: ${some})`);
}

function digitNodes(hand: Object3D, digit: Digit, pattern: RegExp): Object3D[] {
  const found = descendants(hand).filter((node) => {
    const name = wordsOf(node).join("");
    return pattern.test(name) && (digit === "Thumb" || !/carpal|palm|inhand/.test(name));
  });
  return found.length > 1 ? found : [];
}

export function recognise(root: Object3D): Nodes {
  const nodes: Nodes = new Map();
  const assign = (bones: Bone[], found: (Object3D | undefined)[]) => {
    bones.forEach((bone, i) => {
      const node = found[i];
      if (node) nodes.set(bone, node);
    });
  };
  const pair = (what: string, pattern: RegExp) => ({
    left: need(root, `left ${what}`, pattern, "left"),
    right: need(root, `right ${what}`, pattern, "right"),
  });
  const hands = pair("hand", HAND);
  const feet = pair("foot", FOOT);
  const head = need(root, "head", HEAD);
  const hips = fork(head, feet.left, feet.right);
  const collar = fork(hands.left, hands.right);

  const back = between(hips, head);
  const named = back.findIndex((node) => /neck|首/i.test(nameOf(node)));
  const neck = named >= 0 ? named : back.indexOf(collar) + 1;
  const spine = back.slice(0, neck);
  if (spine.length > 3) spine.splice(1, spine.length - 3);
  assign(["spine", "chest", "upperChest"], spine);
  assign(["hips", "neck", "head"], [hips, back[neck], head]);

  for (const s of SIDES) {
    const arm = between(collar, hands[s]).reverse();
    const leg = between(hips, feet[s]).reverse();
    if (arm.length < 2 || leg.length < 2) {
      const end = nameOf(arm.length < 2 ? hands[s] : feet[s]);
      throw new Error(`its bone ${end} does not hang from a limb: export it without IK controls`);
    }
    const toes = descendants(feet[s]).find((node) => /toe|ball|つま先/i.test(nameOf(node)));
    assign([`${s}Hand`, `${s}LowerArm`, `${s}UpperArm`, `${s}Shoulder`], [hands[s], ...arm]);
    assign([`${s}Toes`, `${s}Foot`, `${s}LowerLeg`, `${s}UpperLeg`], [toes, feet[s], ...leg]);
    assign([`${s}Eye`], [find(head, /(eye|目)$/, s)]);
    for (const [digit, pattern] of DIGITS) {
      assign(phalanges(s, digit), digitNodes(hands[s], digit, pattern));
    }
  }
  return nodes;
}
