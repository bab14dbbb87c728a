/** One play of a clip, and where in the clip it is at any time. */

import type { ClipRef } from "../clips/cache";
import type { AnimationMessage, Descriptor, Phase, Sections, Span, StateSetup } from "../wire";

export interface Play {
  /** The server's `animation_id`; absent if this page plays it for itself. */
  id?: string | undefined;
  state: string;
  clip: ClipRef | undefined;
  loop: boolean;
  sections: Partial<Sections>;
  /** Plays this section alone. */
  only?: Phase | undefined;
  descriptor: Descriptor;
  /** Seconds, by the server's clock. */
  startedAt: number;
}

export interface Cue {
  phase: Phase;
  /** Seconds into the clip. */
  time: number;
  section: Span;
  /** Where the clip jumps to when this section ends. */
  next: number | undefined;
}

export function playOf(message: AnimationMessage, now: number): Play {
  const { clip, timing } = message.animation_state ?? {};
  const startedAt = Date.parse(timing?.started_at ?? "") / 1000;
  return {
    id: message.animation_id,
    state: message.state,
    clip: message.file ? { url: message.file, version: clip?.version } : undefined,
    loop: message.loop ?? true,
    sections: clip?.sections ?? {},
    only: message.play_section ?? undefined,
    descriptor: message.descriptor ?? {},
    startedAt: Number.isNaN(startedAt) ? now : startedAt,
  };
}

export function firstClipOf({ url, clip }: StateSetup): ClipRef {
  return { url, version: clip.version };
}

/** The sections that a play goes through. If it loops, the last one repeats. */
export function routeOf(play: Play, duration: number): [Phase, Span][] {
  const { sections, only, loop } = play;
  const phases: Phase[] = only ? [only] : loop ? ["intro", "loop"] : ["intro", "loop", "outro"];
  const route = phases.flatMap((phase): [Phase, Span][] => {
    const span = sections[phase];
    return span ? [[phase, span]] : [];
  });
  const whole = route.length === 0 || (loop && !only && !sections.loop);
  return whole ? [[only ?? "loop", [0, duration]]] : route;
}

export function lengthOf(route: [Phase, Span][]): number {
  return route.reduce((sum, [, [start, end]]) => sum + end - start, 0);
}

export function cueAt(route: [Phase, Span][], loop: boolean, elapsed: number): Cue {
  let left = Math.max(0, elapsed);
  for (let i = 0; ; i++) {
    const [phase, section] = route[i] as [Phase, Span];
    const [start, end] = section;
    const length = end - start;
    const following = route[i + 1];
    if (following && left >= length) left -= length;
    else if (following) return { phase, section, time: start + left, next: following[1][0] };
    else if (loop && length > 0)
      return { phase, section, time: start + (left % length), next: start };
    else return { phase, section, time: Math.min(start + left, end), next: undefined };
  }
}
