/** The scrolling list of exchanges. It follows the newest, unless the user has scrolled up to read. */

import { make } from "../dom";

const NEAR_THE_END_PX = 24;

export class Log {
  readonly list = make("div", { className: "exchanges" });
  readonly earlier = make("button", { className: "quiet", hidden: true }, "Show earlier messages");
  readonly placeholder = make("p", { className: "placeholder" });
  private readonly content = make("div", {}, this.earlier, this.list);
  private readonly scroller = make("div", { tabIndex: 0 }, this.content);
  private readonly newest = make("button", { className: "newest", hidden: true }, "Newest ↓");
  readonly element = make(
    "div",
    { className: "chat-log" },
    this.scroller,
    this.placeholder,
    this.newest,
  );
  private following = true;
  private top = 0;

  constructor() {
    const { scroller } = this;
    scroller.setAttribute("role", "log");
    scroller.setAttribute("aria-label", "Conversation");
    scroller.onscroll = () => {
      const below = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
      // Only a move upwards is the user's leaving: a reply that grows also leaves more below.
      if (below < NEAR_THE_END_PX) this.following = true;
      else if (scroller.scrollTop < this.top) this.following = false;
      this.top = scroller.scrollTop;
      this.newest.hidden = this.following;
    };
    this.newest.onclick = () => this.follow();
    const keepUp = () => {
      this.placeholder.hidden = this.list.hasChildNodes();
      if (this.following) this.follow();
    };
    new MutationObserver(keepUp).observe(this.list, { childList: true, subtree: true });
    new ResizeObserver(keepUp).observe(scroller);
  }

  follow(): void {
    this.following = this.newest.hidden = true;
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.top = this.scroller.scrollTop;
  }

  /** Adds to the top, and keeps in place what the user is reading. */
  prepend(elements: HTMLElement[]): void {
    const { scroller } = this;
    const fromTheEnd = scroller.scrollHeight - scroller.scrollTop;
    this.list.prepend(...elements);
    scroller.scrollTop = scroller.scrollHeight - fromTheEnd;
  }
}
