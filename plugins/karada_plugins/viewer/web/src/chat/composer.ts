/** The box in which a message is written, with Send and Stop. */

import { make } from "../dom";

/** Safari ends a composition before the Enter that ended it, and marks that key only with this. */
const COMPOSING = 229;

export class Composer {
  private readonly input = make("textarea", {
    rows: 1,
    placeholder: "Say something…",
    enterKeyHint: "send",
    dir: "auto",
  });
  readonly stop = make("button", { type: "button", hidden: true }, "Stop");
  readonly element = make(
    "form",
    { className: "row chat-composer" },
    this.input,
    this.stop,
    make("button", { className: "primary" }, "Send"),
  );

  /** `send` says whether the message left. If it did not, it stays in the box. */
  constructor(send: (text: string) => boolean) {
    const { input } = this;
    const submit = (event: Event) => {
      event.preventDefault();
      const text = input.value.trim();
      if (text && send(text)) this.write("");
    };
    input.setAttribute("aria-label", "Message");
    input.oninput = () => this.fit();
    input.onkeydown = (event) => {
      const composing = event.isComposing || event.keyCode === COMPOSING;
      if (event.key === "Enter" && !event.shiftKey && !composing) submit(event);
    };
    this.element.onsubmit = submit;
  }

  focus(): void {
    this.input.focus();
  }

  /** Puts a refused message back, unless the user has begun another. Whether it did. */
  restore(text: string): boolean {
    if (this.input.value) return false;
    this.write(text);
    return true;
  }

  private write(text: string): void {
    this.input.value = text;
    this.fit();
  }

  private fit(): void {
    const { style, value } = this.input;
    style.height = "";
    if (value) style.height = `${this.input.scrollHeight + 2}px`;
  }
}
