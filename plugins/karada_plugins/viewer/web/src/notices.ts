/** What the page tells its user over the picture: progress, passing notes, and what blocks it. */

import { byId, make } from "./dom";

const SHOWN_MS = { info: 4000, error: 12_000 };
const MOST_SHOWN = 3;

export function notify(text: string, kind: "info" | "error" = "info"): void {
  if (kind === "error") console.warn(`Karada: ${text}`);
  const notices = byId("notices");
  for (const old of [...notices.children]) if (old.textContent === text) old.remove();
  const notice = make("p", { className: `notice ${kind}`, onclick: () => notice.remove() }, text);
  notices.append(notice);
  if (notices.children.length > MOST_SHOWN) notices.firstElementChild?.remove();
  setTimeout(() => notice.remove(), SHOWN_MS[kind]);
}

/** Says why there is no avatar, until it is called with nothing. */
export function block(cause = ""): void {
  if (cause && cause !== byId("blocker").textContent) console.warn(`Karada: ${cause}`);
  byId("blocker").textContent = cause;
}

export function showProgress(fraction: number | undefined): void {
  const bar = byId<HTMLProgressElement>("progress");
  bar.hidden = fraction === undefined;
  if (fraction) bar.value = fraction;
  else bar.removeAttribute("value");
}
