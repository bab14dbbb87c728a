/** The line above the log: the list of conversations, New, and Forget with its question. */

import { make } from "../dom";

interface Actions {
  open(name: string): void;
  forget(): Promise<void>;
}

interface Listed {
  conversation: string;
  at: number;
  preview: string;
}

const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });

export class Toolbar {
  private readonly list = make("select", { className: "grow" });
  private readonly fresh = make("button", { className: "quiet" }, "New");
  private readonly forget = make("button", { className: "quiet" }, "Forget");
  private readonly choices = make("div", { className: "row" }, this.list, this.fresh, this.forget);
  private readonly erase = make("button", { className: "error" }, "Erase");
  private readonly cancel = make("button", { className: "quiet" }, "Cancel");
  private readonly question = make(
    "div",
    { className: "row", hidden: true },
    make("span", { className: "grow" }, "Erase this conversation for good?"),
    this.erase,
    this.cancel,
  );
  readonly element = make("div", { className: "chat-toolbar" }, this.choices, this.question);
  private current = "";
  private empty = true;

  constructor(
    private readonly api: Karada.PanelApi,
    actions: Actions,
  ) {
    this.list.setAttribute("aria-label", "Conversations");
    this.fresh.title = "Start another conversation. This one is kept";
    this.forget.title = "Erase this conversation";
    this.list.onchange = () => actions.open(this.list.value);
    this.fresh.onclick = () => actions.open(Math.random().toString(36).slice(2, 12));
    this.forget.onclick = () => this.ask(true);
    this.cancel.onclick = () => this.ask(false);
    this.erase.onclick = () => {
      this.ask(false);
      return actions.forget();
    };
    api.on("state_full", () => this.refresh());
    api.on("chat_exchange", ({ stage }) => stage === "over" && this.refresh());
    api.on("chat_forgotten", () => this.refresh());
  }

  show(name: string, empty: boolean): void {
    this.fresh.disabled = this.forget.disabled = this.empty = empty;
    if (name === this.current) return;
    this.current = name;
    this.fill([]);
    void this.refresh();
  }

  private ask(asking: boolean): void {
    this.question.hidden = !asking;
    this.choices.hidden = asking;
    (asking ? this.cancel : this.forget).focus();
  }

  /** The log says so if the history cannot be read, and the list then stays as it was. */
  private async refresh(): Promise<void> {
    const listed = await this.api.request("api/karada/chat/conversations").catch(() => null);
    if (listed) this.fill(listed.conversations);
  }

  private fill(listed: Listed[]): void {
    const options = listed.map(
      ({ conversation, at, preview }) =>
        new Option(`${DAY.format(at * 1000)} · ${preview}`, conversation),
    );
    if (!listed.some((each) => each.conversation === this.current)) {
      const label = this.empty ? "New conversation" : "This conversation";
      options.unshift(new Option(label, this.current));
    }
    this.list.replaceChildren(...options);
    this.list.value = this.current;
  }
}
