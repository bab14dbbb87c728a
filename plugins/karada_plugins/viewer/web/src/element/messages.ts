/** What passes between `<karada-avatar>` and the `/view` in its frame. */

/** The frame posts this to its parent, with a port that carries all the rest. */
export const HELLO = "karada-avatar";

/** `name` is a member of `window.karada`, such as `say` or `microphone.start`. */
export interface Call {
  id: number;
  name: string;
  args: unknown[];
}

/** Asks for one type of event of a group, as in `microphone.transcript`. */
export interface Subscription {
  topic: string;
}

export type Report =
  | { topic: string; detail: unknown }
  | { id: number; result?: unknown; error?: string }
  | { event: string; detail: unknown };
