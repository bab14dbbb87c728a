/** A persona's `animation_overrides`: face weights that go with a state or a clip. */

import { fileName } from "../cause";
import type { Play } from "../playback/play";
import type { FaceCue, Persona, Weights } from "../wire";
import { entries } from "./vocabulary";

/** As in SyntH, an override is stronger than most cues of a descriptor. */
const PRIORITY = 90;

interface Override {
  priority?: number;
  blendshape_presets?: Weights;
  expressions?: unknown;
}

export function cuesIn(list: unknown): FaceCue[] {
  return Array.isArray(list) ? list.filter((cue) => cue && typeof cue === "object") : [];
}

/** The cues of the first override that is named after the play's state or its clip. */
export function overrideCues(persona: Persona, { state, clip }: Play): FaceCue[] {
  const file = fileName(clip?.url ?? "").toLowerCase();
  const names = [state, file, file.replace(/\.[^.]*$/, "")];
  const [, found] =
    entries(persona.animation_overrides).find(([key]) =>
      names.includes(key.trim().toLowerCase()),
    ) ?? [];
  const { priority = PRIORITY, blendshape_presets, expressions } = (found ?? {}) as Override;
  const presets = blendshape_presets ? [{ targets: blendshape_presets, priority }] : [];
  return [...presets, ...cuesIn(expressions).map((cue) => ({ priority: PRIORITY, ...cue }))];
}
