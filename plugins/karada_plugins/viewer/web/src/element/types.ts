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

/** A call crosses into a frame, so it gives a promise. A value is read by a call too. */
type Remote<Member> = [Member] extends [(...args: infer Args) => infer Result]
  ? (
      ...args: { [Index in keyof Args]: Expanded<Args[Index]> }
    ) => Promise<Expanded<Awaited<Result>>>
  : () => Promise<Expanded<Member>>;

/** A member that is no function, such as `microphone`, is a group of calls. */
declare function remote<Calls>(): {
  [Name in keyof Calls]: Calls[Name] extends (...args: never[]) => unknown
    ? Remote<Calls[Name]>
    : { [Member in Exclude<keyof Calls[Name], "on">]: Remote<Calls[Name][Member]> };
};
declare function expanded<T>(): Expanded<T>;

const calls = remote<ReturnType<typeof openBridge>>();
const details = expanded<AppEvents>();
const microphoneEvents = expanded<Karada.MicrophoneEvents>();

/** The calls of `window.karada`. Those made before the avatar has loaded wait for it. */
export type KaradaCalls = typeof calls & {
  microphone: {
    /** Returns a function that stops listening. */
    on<Type extends keyof typeof microphoneEvents>(
      type: Type,
      listener: (event: (typeof microphoneEvents)[Type]) => void,
    ): () => void;
  };
};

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
