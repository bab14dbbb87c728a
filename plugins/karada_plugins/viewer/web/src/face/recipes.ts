/**
 * How to make a face that a model has no control for. Each name has a list of ways, and the first
 * way whose first ingredient the model has is taken. `mouthSmile` means both of its sides.
 *
 * The ingredients are VRM's presets, Oculus's visemes, and the morphs of ARKit, VRoid, VRChat, MMD
 * and Autodesk Character Generator. The table is JSON because `karada check` reads it too.
 */

import groups from "../../../../kit/face_recipes.json";
import type { Weights } from "../wire";

export const RECIPES: Record<string, Weights[]> = Object.assign({}, ...Object.values(groups));
