/** What passes between `<karada-avatar>` and the `/view` in its frame. */

/** The frame posts this to its parent, with a port that carries all the rest. */
export const HELLO = "karada-avatar";

export interface Call {
  id: number;
  name: string;
  args: unknown[];
}

export type Report =
  { id: number; result?: unknown; error?: string } | { event: string; detail: unknown };
