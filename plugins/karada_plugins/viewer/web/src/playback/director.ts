/** Decides which play shows, the server's or this page's own, and gets its clip onto the timeline. */

import { causeOf, fileName } from "../cause";
import type { ClipCache, ClipRef } from "../clips/cache";
import type { Motion } from "../clips/motion";
import { Emitter } from "../emitter";
import type { ServerClock } from "../link/clock";
import { mayPass, RETRY_MS } from "../link/http";
import type { Descriptor } from "../wire";
import { lengthOf, type Play, routeOf } from "./play";
import { Timeline } from "./timeline";

/** Timers fire early at times, and the server ignores a finish that comes before the end. */
const FINISH_MARGIN_MS = 20;

function signature(play: Play | undefined): string {
  return JSON.stringify(play ?? null);
}

export class Director extends Emitter<{ shown: Play; finished: Play; failed: string }> {
  readonly timeline = new Timeline();
  private served: Play | undefined;
  private own: Play | undefined;
  private wanted: Play | undefined;
  private idle: ClipRef | undefined;
  private finish = 0;

  constructor(
    private readonly clipCache: ClipCache,
    private readonly clock: ServerClock,
  ) {
    super();
  }

  /** The `animation_id` that the server last sent. */
  get servedId(): string | undefined {
    return this.served?.id;
  }

  /** Follows the server. The same play again restarts nothing. */
  follow(play: Play): void {
    if (signature(play) === signature(this.served)) return;
    this.served = play;
    this.show();
  }

  /** Covers the server's play on this page alone, or with `undefined` uncovers it. */
  cover(play: Play | undefined): void {
    if (signature(play) === signature(this.own)) return;
    this.own = play;
    this.show();
  }

  async restOn(clip: ClipRef, descriptor: Descriptor): Promise<void> {
    this.idle = clip;
    const motion = await this.clipCache.get(clip).catch(() => undefined);
    if (this.idle === clip) this.timeline.idle = motion && { motion, descriptor };
  }

  private show(): void {
    const play = this.own ?? this.served;
    if (!play || play === this.wanted) return;
    this.wanted = play;
    clearTimeout(this.finish);
    void this.load(play, true);
  }

  private async load(play: Play, first: boolean): Promise<void> {
    let motion: Motion | undefined;
    try {
      motion = play.clip && (await this.clipCache.get(play.clip));
    } catch (error) {
      if (play !== this.wanted) return;
      if (mayPass(error))
        setTimeout(() => play === this.wanted && this.load(play, false), RETRY_MS);
      if (!first) return;
      this.emit("failed", `${fileName(play.clip?.url ?? "")} cannot play: ${causeOf(error)}`);
    }
    if (play !== this.wanted) return;

    const now = this.clock.now();
    this.timeline.add(motion ? play : { ...play, clip: this.idle }, motion, now);
    this.emit("shown", play);
    if (play.loop) return;
    // A timer, since a hidden page draws no frames.
    const left = play.startedAt + lengthOf(routeOf(play, motion?.duration ?? 0)) - now;
    const delay = Math.max(0, left * 1000) + FINISH_MARGIN_MS;
    clearTimeout(this.finish);
    this.finish = window.setTimeout(() => this.emit("finished", play), delay);
  }
}
