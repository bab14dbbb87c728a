/** The conversation that the panel shows: its history from the routes, and its news from the socket. */

import { causeOf } from "../cause";
import { Exchange, type Told } from "./exchange";
import type { Log } from "./log";

const HISTORY = "api/karada/chat/history";
const EMPTY = "Say hello, and the conversation will show here.";
const LOST = "The connection was lost.";

interface Listener {
  /** Whether there is a reply to stop, or anything to forget, may have changed. */
  changed(): void;
  /** A message of this page's got no reply at all. Whether it was put back, to be sent again. */
  refused(text: string): boolean;
}

export class Conversation {
  name = "";
  /** By the server's id for each, and by this page's own for those that it sent. */
  private readonly exchanges = new Map<string, Exchange>();
  private readonly sent = new Set<Exchange>();
  private lastRefused: Exchange | undefined;
  private oldestAt = 0;
  private messageCount = 0;
  /** Rises whenever the log is emptied, so that a late answer for the old one is dropped. */
  private generation = 0;

  constructor(
    private readonly api: Karada.PanelApi,
    private readonly log: Log,
    private readonly listener: Listener,
  ) {
    api.on("chat_exchange", (message) => this.hearStage(message));
    api.on("chat_reply", (message) => this.hearReply(message));
    api.on("chat_forgotten", ({ conversation }) => conversation === this.name && this.clear());
    let session: string | undefined;
    api.on("state_full", ({ session_id }) => {
      if (session_id === session) return;
      if (session) this.giveUp();
      session = session_id;
      this.catchUp();
    });
    log.earlier.onclick = () => this.loadEarlier();
  }

  get replying(): boolean {
    return [...this.exchanges.values()].some((each) => each.told.stage !== "over");
  }

  get empty(): boolean {
    return this.exchanges.size === 0;
  }

  open(name: string): void {
    if (this.replying) this.stop();
    this.name = name;
    this.clear();
    this.log.placeholder.textContent = "";
    this.catchUp();
  }

  /** A new message stops the reply before it. False if the socket is down. */
  send(text: string): boolean {
    const id = `sent-${++this.messageCount}`;
    if (this.replying) this.stop();
    if (!this.api.send({ type: "chat", text, id, conversation: this.name })) return false;
    const refused = this.lastRefused;
    if (refused?.told.error && refused.told.text === text) refused.element.remove();
    this.sent.add(this.add(id, { text, reply: "", stage: "waiting" }));
    this.log.follow();
    this.listener.changed();
    return true;
  }

  stop(): void {
    if (!this.api.send({ type: "chat_stop", conversation: this.name })) this.giveUp();
  }

  async forget(): Promise<void> {
    const { name } = this;
    await this.api.request(this.path(), { method: "DELETE" });
    if (name === this.name && !this.replying) this.clear();
  }

  private path(more: Record<string, string> = {}): string {
    const query = new URLSearchParams({ conversation: this.name, interface: "studio", ...more });
    return `${HISTORY}?${query}`;
  }

  private clear(): void {
    this.generation++;
    this.exchanges.clear();
    this.sent.clear();
    this.log.list.replaceChildren();
    this.log.earlier.hidden = true;
    this.log.placeholder.textContent = EMPTY;
    this.log.follow();
    this.listener.changed();
  }

  private add(id: string, told: Told): Exchange {
    const exchange = new Exchange(told);
    this.exchanges.set(id, exchange);
    this.log.list.append(exchange.element);
    return exchange;
  }

  private catchUp(): void {
    if (this.api.send({ type: "chat_follow", conversation: this.name })) void this.loadLatest();
  }

  private async loadLatest(): Promise<void> {
    const { generation, log } = this;
    try {
      const page = await this.api.request(this.path());
      if (generation !== this.generation) return;
      // Each goes after the one before it, among any that the page has shown since it opened.
      let previous: HTMLElement | undefined;
      for (const stored of page.exchanges) {
        const known = this.exchanges.get(stored.id);
        const exchange = known ?? this.add(stored.id, { ...stored, stage: "over" });
        if (known?.told.error) known.update({ ...stored, error: null });
        if (!known && previous) previous.after(exchange.element);
        else if (!known) log.list.prepend(exchange.element);
        previous = exchange.element;
      }
      if (log.list.firstChild === this.exchanges.get(page.exchanges[0]?.id)?.element) {
        this.offerEarlier(page);
      }
      log.placeholder.textContent = EMPTY;
      this.listener.changed();
    } catch (error) {
      log.placeholder.textContent = causeOf(error);
    }
  }

  private async loadEarlier(): Promise<void> {
    const { generation } = this;
    const page = await this.api.request(this.path({ before: String(this.oldestAt) }));
    if (generation !== this.generation) return;
    const elements = [];
    for (const stored of page.exchanges) {
      if (this.exchanges.has(stored.id)) continue;
      const exchange = new Exchange({ ...stored, stage: "over" });
      this.exchanges.set(stored.id, exchange);
      elements.push(exchange.element);
    }
    this.log.prepend(elements);
    this.offerEarlier(page);
  }

  private offerEarlier(page: { exchanges: { at: number }[]; more: boolean }): void {
    this.oldestAt = page.exchanges[0]?.at ?? 0;
    this.log.earlier.hidden = !page.more;
  }

  private hearStage(message: Told & { conversation: string; id: string; sent_as: string }): void {
    if (message.conversation !== this.name) return;
    const known = this.exchanges.get(message.sent_as) ?? this.exchanges.get(message.id);
    if (known) this.exchanges.set(message.id, known);
    known?.update(message);
    this.settle(known ?? this.add(message.id, message));
  }

  private hearReply(
    message: Partial<Told> & { id: string; done: boolean; start_over?: boolean },
  ): void {
    const { id, text, done, error, cut_short, start_over } = message;
    const exchange = this.exchanges.get(id);
    if (!exchange) return;
    // The `chat_exchange` before a `start_over` has emptied the reply.
    if (text && !start_over) exchange.append(text);
    if (done && exchange.beingWritten) {
      // It was refused before it was queued, so no `chat_exchange` tells of it.
      exchange.update({ stage: "over", error, cut_short });
      this.settle(exchange);
    }
  }

  private giveUp(): void {
    for (const exchange of new Set(this.exchanges.values())) {
      if (exchange.told.stage === "over") continue;
      exchange.update({ stage: "over", error: exchange.beingWritten ? LOST : null });
      this.settle(exchange);
    }
  }

  private settle(exchange: Exchange): void {
    const { stage, error, reply, text } = exchange.told;
    if (stage === "over" && this.sent.delete(exchange) && error && !reply) {
      if (this.listener.refused(text)) this.lastRefused = exchange;
    }
    this.listener.changed();
  }
}
