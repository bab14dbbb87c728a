/** `window.VRMAnimations`: the calls of SyntH's page, over `window.karada`'s. */

import type { Claims } from "./claims";
import type { Viewer } from "./viewer";
import type { Weights } from "./wire";

export function synthCalls(viewer: Viewer, claims: Claims, feel: (values: Weights) => void) {
  let playing: string | undefined;
  return {
    /** One state at a time: each replaces the last. The server picks its clip. */
    play(state: string, options?: { playOnce?: boolean }): void {
      const name = String(state).trim().toLowerCase();
      if (playing && playing !== name) claims.stop(playing);
      playing = name === "idle" ? undefined : name;
      if (playing) claims.start(playing, Boolean(options?.playOnce));
    },
    preload: (name: string) => viewer.preload(String(name)),
    setFaceValues(values?: Weights | null): void {
      if (Object.values(values ?? {}).some((value) => value > 1)) {
        const message = "face values run from 0 to 1: divide SyntH's, which run to 10, by 10";
        viewer.app.emit("error", { message });
      } else feel({ ...values });
    },
    startThinking: () => claims.start("think"),
    stopThinking: () => claims.stop("think"),
    startTalking: () => claims.start("talk"),
    stopTalking: () => claims.stop("talk"),
  };
}
