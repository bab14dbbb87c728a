/** All that one model's face can do: its VRM expressions, its morphs, and its gaze. */

import { type VRM, type VRMExpression, VRMExpressionMorphTargetBind } from "@pixiv/three-vrm";
import { Euler, Mesh, type Object3D, Quaternion } from "three";
import { type Nodes, SIDES } from "../rig/bones";
import type { Weights } from "../wire";

export interface Morph {
  mesh: Mesh;
  index: number;
  weight: number;
}

export interface Control {
  name: string;
  morphs: Morph[];
  expression?: VRMExpression;
}

/** Radians of a full glance, for models that do not say. */
export const GLANCE = 0.35;

/**
 * One spelling for `eyeBlinkLeft`, `eyeBlink_L` and `Eye Blink Left`, without exporters' prefixes.
 * `key_of` in the check command's faces.py is the same rule.
 */
export function keyOf(name: string): string {
  return name
    .toLowerCase()
    .replace(/^.*(?=fcl_)|^blendshape\d*\./, "")
    .replace(/^(?:h_expressions\.|h_teeth\.t_|t_)(.*)_h$/, "$1")
    .replace(/[_.]l$/, "left")
    .replace(/[_.]r$/, "right")
    .replace(/[\s_.-]/g, "");
}

function morphNames(mesh: Mesh): [string, number][] {
  // VRM 0.x files keep the names where the loader does not look.
  const names: unknown = mesh.geometry.userData.targetNames;
  if (Array.isArray(names)) return names.map((name, index) => [String(name), index]);
  return Object.entries(mesh.morphTargetDictionary ?? {}).filter(([name]) => !/^\d+$/.test(name));
}

export class Controls {
  /** What to show at the next `apply`. */
  readonly weights = new Map<Control, number>();
  /** Shapes to take away from the face, which undo what other shapes add to it. */
  readonly opposed = new Map<Control, number>();
  /** From -1 to 1: x to the figure's left, y up. */
  readonly gaze = { x: 0, y: 0 };

  private readonly byKey = new Map<string, Control>();
  private readonly shown = new Map<Control, number>();
  private readonly look: (x: number, y: number) => void;

  constructor(
    scene: Object3D,
    private readonly vrm: VRM | undefined,
    nodes: Nodes,
  ) {
    scene.traverse((mesh) => {
      if (!(mesh instanceof Mesh) || !mesh.morphTargetInfluences) return;
      for (const [name, index] of morphNames(mesh)) {
        const control = this.byKey.get(keyOf(name)) ?? { name, morphs: [] };
        control.morphs.push({ mesh, index, weight: 1 });
        this.byKey.set(keyOf(name), control);
      }
    });
    for (const expression of vrm?.expressionManager?.expressions ?? []) {
      if (expression.binds.length === 0) continue;
      const morphs = expression.binds
        .filter((bind) => bind instanceof VRMExpressionMorphTargetBind)
        .flatMap(({ primitives, index, weight }) =>
          primitives.map((mesh) => ({ mesh, index, weight })),
        );
      const name = expression.expressionName;
      this.byKey.set(keyOf(name), { name, morphs, expression });
    }
    this.look = this.byLookAt() ?? this.byMorphs() ?? this.byBones(nodes);
  }

  find(name: string): Control | undefined {
    return this.byKey.get(keyOf(name));
  }

  /** Shows `weights` and `gaze`. three-vrm's own update resets its morphs, so it goes between. */
  apply(updateVrm: () => void): void {
    this.look(this.gaze.x, this.gaze.y);
    for (const control of this.shown.keys()) this.write(control, 0);
    this.shown.clear();
    for (const [control, weight] of this.weights) {
      this.shown.set(control, weight);
      if (control.expression) this.write(control, weight);
    }
    updateVrm();
    for (const [control, weight] of this.weights) {
      if (!control.expression) this.write(control, weight);
    }
    for (const [control, amount] of this.opposed) {
      if (!this.shown.has(control)) this.shown.set(control, 0);
      for (const { mesh, index, weight } of control.morphs) {
        const influences = mesh.morphTargetInfluences as number[];
        influences[index] = (influences[index] ?? 0) - amount * weight;
      }
    }
  }

  /** The weights as drawn, after the model's own override rules. */
  applied(): Weights {
    const manager = this.vrm?.expressionManager;
    const left = (amount: `override${"Blink" | "Mouth" | "LookAt"}Amount`) =>
      Math.max(0, 1 - (manager?.expressions ?? []).reduce((sum, e) => sum + e[amount], 0));
    const applied: Weights = {};
    for (const control of this.byKey.values()) {
      const { name, expression, morphs } = control;
      if (expression && manager) {
        let weight = expression.outputWeight;
        if (manager.blinkExpressionNames.includes(name)) weight *= left("overrideBlinkAmount");
        if (manager.mouthExpressionNames.includes(name)) weight *= left("overrideMouthAmount");
        if (manager.lookAtExpressionNames.includes(name)) weight *= left("overrideLookAtAmount");
        applied[name] = expression.isBinary && weight < 1 ? 0 : weight;
      } else if (!manager || this.shown.has(control)) {
        applied[name] = morphs[0]?.mesh.morphTargetInfluences?.[morphs[0].index] ?? 0;
      }
    }
    return applied;
  }

  private write({ expression, morphs }: Control, weight: number): void {
    if (expression) expression.weight = weight;
    else {
      for (const { mesh, index } of morphs) {
        const influences = mesh.morphTargetInfluences as number[];
        influences[index] = weight && Math.max(weight, influences[index] ?? 0);
      }
    }
  }

  private byLookAt() {
    const lookAt = this.vrm?.lookAt;
    if (!lookAt) return undefined;
    const range = lookAt.applier as { rangeMapHorizontalOuter?: Range; rangeMapVerticalUp?: Range };
    type Range = { inputMaxValue: number };
    return (x: number, y: number) => {
      lookAt.yaw = x * (range.rangeMapHorizontalOuter?.inputMaxValue ?? 90);
      lookAt.pitch = -y * (range.rangeMapVerticalUp?.inputMaxValue ?? 90);
    };
  }

  private byMorphs() {
    if (!this.find("eyeLookUpLeft")) return undefined;
    const both = (left: string, right: string) =>
      [this.find(`eyeLook${left}Left`), this.find(`eyeLook${right}Right`)].filter((c) => !!c);
    const ways = [both("Out", "In"), both("In", "Out"), both("Up", "Up"), both("Down", "Down")];
    return (x: number, y: number) => {
      [x, -x, y, -y].forEach((amount, way) => {
        for (const control of amount > 0 ? (ways[way] ?? []) : []) {
          this.weights.set(control, Math.max(amount, this.weights.get(control) ?? 0));
        }
      });
    };
  }

  private byBones(nodes: Nodes) {
    const eyes = SIDES.flatMap((side) => nodes.get(`${side}Eye`) ?? []).map((node) => {
      const rest = node.getWorldQuaternion(new Quaternion());
      return { node, rest, intoParent: node.quaternion.clone().multiply(rest.clone().invert()) };
    });
    const angles = new Euler();
    return (x: number, y: number) => {
      angles.set(-y * GLANCE, x * GLANCE, 0, "YXZ");
      for (const { node, rest, intoParent } of eyes) {
        node.quaternion.setFromEuler(angles).premultiply(intoParent).multiply(rest);
      }
    };
  }
}
