/**
 * How `/view` is staged: where the avatar stands, the light, and what is behind it.
 *
 * For each value, this page's own (its query, or `setStaging`) beats what was saved for the skin.
 */

import type { SavedStaging } from "../wire";
import { asLight, LIGHT_NAMES, type LightName } from "./lights";
import { asShot, SHOTS, type Shot } from "./shots";

/** The server holds saved values to the same limits. */
const LIMITS = { x: [-2, 2], y: [-2, 2], zoom: [0.1, 8], angle: [-180, 180] } as const;

export type Placement = Record<keyof typeof LIMITS, number>;

export interface OwnStaging extends Partial<Placement> {
  camera?: Shot | undefined;
  light?: LightName;
  backdrop?: Backdrop;
}

export interface Backdrop {
  colour?: string;
  picture?: string;
}

export const IN_THE_MIDDLE: Placement = { x: 0, y: 0, zoom: 1, angle: 0 };

/** Says in the console which value is ignored, since a page that is on air shows no error. */
export function complain(name: string, value: unknown, expected: string): void {
  console.warn(`Karada: ${name}=${String(value).slice(0, 100)} is ignored: it must be ${expected}`);
}

function asBackdrop(text: string): Backdrop | undefined {
  // A `#` would end the query, so hex colours come without it.
  const colour = /^[\da-f]{3,8}$/i.test(text) ? `#${text}` : text;
  if (CSS.supports("color", colour)) return { colour };
  return /\/|\.\w+$/.test(text) ? { picture: text } : undefined;
}

/** The good values among those of a query, or of a call. */
export function readStaging(values: Record<string, unknown>): OwnStaging {
  const staging: OwnStaging = {};
  const read = <Value>(name: string, parse: (text: string) => Value | undefined, must: string) => {
    const text = String(values[name] ?? "").trim();
    const value = text ? parse(text) : undefined;
    if (text && value === undefined) complain(name, text, must);
    if (value !== undefined) Object.assign(staging, { [name === "bg" ? "backdrop" : name]: value });
  };
  for (const [name, [least, most]] of Object.entries(LIMITS)) {
    const within = (text: string) => (+text >= least && +text <= most ? +text : undefined);
    read(name, within, `a number from ${least} to ${most}`);
  }
  read("camera", asShot, `one of ${SHOTS.join(", ")}`);
  read("light", asLight, `one of ${LIGHT_NAMES.join(", ")}`);
  read("bg", asBackdrop, "a CSS colour, hex digits, or the address of a picture");
  return staging;
}

export function placementOf(
  own: OwnStaging,
  saved: SavedStaging | undefined,
  shot: Shot,
): Placement {
  const { x, y, zoom, angle } = { ...IN_THE_MIDDLE, ...saved?.shots[shot], ...own };
  return { x, y, zoom, angle };
}
