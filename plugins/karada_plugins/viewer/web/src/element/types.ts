/**
 * The types of `<karada-avatar>`. They are derived from `window.karada` when the viewer is built.
 */

import type { openBridge } from "../bridge";
import type { AppEvents } from "../viewer";

type Builtin = string | number | boolean | Blob | ArrayBuffer | Uint8Array<ArrayBuffer>;

/**
 * `T` with every alias written out, so that the emitted declarations import nothing. A union loses
 * its name only if it is rebuilt, so each member is put in a tuple and taken out again.
 */
type Expanded<T> = unknown extends T
  ? T
  : (T extends Builtin
      ? [T]
      : T extends object
        ? [{ [Key in keyof T]: Expanded<T[Key]> }]
        : [T])[0];

/** Each call crosses into a frame, so each gives a promise. */
declare function remote<Calls>(): {
  [Name in keyof Calls]: Calls[Name] extends (...args: infer Args) => infer Result
    ? (
        ...args: { [Index in keyof Args]: Expanded<Args[Index]> }
      ) => Promise<Expanded<Awaited<Result>>>
    : never;
};
declare function expanded<T>(): Expanded<T>;

const calls = remote<ReturnType<typeof openBridge>>();
const details = expanded<AppEvents>();

/** The calls of `window.karada`. Those made before the avatar has loaded wait for it. */
export type KaradaCalls = typeof calls;

/** The events of `window.karada`. They bubble. */
export type KaradaEventMap = {
  [Type in keyof typeof details as `karada:${Type}`]: CustomEvent<(typeof details)[Type]>;
};

export interface KaradaAvatarElement extends HTMLElement, KaradaCalls {}

declare global {
  interface HTMLElementTagNameMap {
    "karada-avatar": KaradaAvatarElement;
  }
  interface GlobalEventHandlersEventMap extends KaradaEventMap {}
}
