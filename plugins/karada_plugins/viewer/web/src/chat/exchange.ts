/** One message and its reply, as two bubbles. */

import { make } from "../dom";
import { markdown } from "./markdown";

const SLOW_MS = 8000;
const SLOW = "The model is slow to answer. It may still be loading, or thinking.";
/** A growing reply is drawn anew each time, so it rests this many times as long as that took. */
const REST = 5;
const LEAST_REST_MS = 40;

export type Stage = "waiting" | "writing" | "speaking" | "over";

/** What the history and `chat_exchange` tell of an exchange. */
export interface Told {
  text: string;
  author?: string | null;
  reply: string;
  stage: Stage;
  cut_short?: string | null;
  error?: string | null;
}

export class Exchange {
  readonly element = make("div", { className: "exchange" });
  private readonly message = make("p", { dir: "auto" });
  private readonly bubble = make("div", { dir: "auto" });
  private slow = false;
  private slowTimer = 0;
  private drawTimer = 0;
  private restMs = LEAST_REST_MS;

  constructor(public told: Told) {
    this.message.dataset.from = "user";
    this.bubble.dataset.from = "avatar";
    this.update({});
  }

  get beingWritten(): boolean {
    return this.told.stage === "waiting" || this.told.stage === "writing";
  }

  update(change: Partial<Told>): void {
    this.told = { ...this.told, ...change };
    this.expectMore();
    this.draw();
  }

  /** Once the whole reply has been told, a piece that was still on its way is part of it already. */
  append(text: string): void {
    if (!this.beingWritten) return;
    const first = !this.told.reply;
    this.told.reply += text;
    this.expectMore();
    if (first) this.draw();
    else this.drawTimer ||= setTimeout(() => this.draw(), this.restMs);
  }

  private expectMore(): void {
    clearTimeout(this.slowTimer);
    this.slow = false;
    if (!this.beingWritten) return;
    this.slowTimer = setTimeout(() => {
      this.slow = true;
      this.draw();
    }, SLOW_MS);
  }

  private draw(): void {
    clearTimeout(this.drawTimer);
    this.drawTimer = 0;
    const began = performance.now();
    const { text, author, reply, cut_short, error } = this.told;
    const { message, bubble, element } = this;
    const said = author ? `${author}: ${text}` : text;
    if (message.textContent !== said) message.textContent = said;

    bubble.replaceChildren(markdown(reply));
    if (this.beingWritten && !reply) bubble.append(make("span", { className: "dots" }, "•••"));
    const note = error ?? cut_short ?? (this.slow ? SLOW : null);
    if (note) bubble.append(make("p", { className: error ? "note error" : "note" }, note));
    // So that a screen reader says the reply once, whole.
    bubble.setAttribute("aria-busy", String(this.beingWritten && !this.slow));

    if (!text) message.remove();
    else if (!message.parentNode) element.prepend(message);
    if (!bubble.hasChildNodes()) bubble.remove();
    else if (!bubble.parentNode) element.append(bubble);
    this.restMs = Math.max(LEAST_REST_MS, (performance.now() - began) * REST);
  }
}
