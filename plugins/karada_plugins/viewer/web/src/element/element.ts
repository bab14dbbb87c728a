/**
 * `<karada-avatar>`: the avatar in any page.
 *
 * It is `/view` in a frame. So it shares no styles, scripts or three.js with the page, and when it
 * is removed the browser frees its socket, its sound and its WebGL context.
 */

import { Emitter } from "../emitter";
import { diagnose } from "./diagnosis";
import { type Call, HELLO, type Report } from "./messages";

/** The names of `window.karada`'s calls, which build.mjs reads from its type. */
declare const CALLS: string[];
/** The same for its groups of calls, such as `microphone`: each name with its members. */
declare const GROUPS: [string, string[]][];

const TAG = "karada-avatar";
/** How long after its frame has loaded the viewer may take to say hello. */
const GREETING_MS = 1500;
const RETRY_MS = 5000;
const MOST_WAITING = 1000;
const STYLE = `
  :host { display: inline-block; width: 300px; height: 400px; vertical-align: bottom }
  :host([hidden]) { display: none }
  iframe { display: block; width: 100%; height: 100%; border: 0; color-scheme: light }`;

const script =
  (document.currentScript as HTMLScriptElement | null) ??
  document.querySelector<HTMLScriptElement>(`script[src*="${TAG}.js"]`);

/** The attributes that any element has. Every other plain word is a query of `/view`. */
const NOT_QUERIES = new Set(["class", "server", "is", "exportparts"]);
for (const name in HTMLElement.prototype) NOT_QUERIES.add(name.toLowerCase());
const isQuery = (name: string) => /^[a-z][a-z_]*$/.test(name) && !NOT_QUERIES.has(name);

interface Waiting {
  call: Call;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

class KaradaAvatar extends HTMLElement {
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #observer = new MutationObserver(() => this.#followAttributes());
  readonly #waiting = new Map<number, Waiting>();
  readonly #groupEvents = new Emitter<Record<string, unknown>>();
  readonly #topics = new Set<string>();
  #frame: HTMLIFrameElement | undefined;
  #port: MessagePort | undefined;
  #address = "";
  #timer = 0;
  #lastId = 0;
  /** Why there is no avatar, while that is known. */
  #failure = "";

  static {
    for (const name of CALLS) {
      Object.defineProperty(KaradaAvatar.prototype, name, {
        configurable: true,
        writable: true,
        value(this: KaradaAvatar, ...args: unknown[]) {
          return this.#call(name, args);
        },
      });
    }
  }

  constructor() {
    super();
    for (const [name, members] of GROUPS)
      Object.assign(this, { [name]: this.#group(name, members) });
    // A page's `style-src` may forbid a style tag, but not this. Safari has it from 16.4.
    if ("adoptedStyleSheets" in document) {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLE);
      this.#root.adoptedStyleSheets = [sheet];
    } else this.#root.innerHTML = `<style>${STYLE}</style>`;
  }

  connectedCallback(): void {
    window.addEventListener("message", this.#greet);
    this.#observer.observe(this, { attributes: true });
    this.#followAttributes();
  }

  disconnectedCallback(): void {
    window.removeEventListener("message", this.#greet);
    this.#observer.disconnect();
    this.#address = this.#failure = "";
    this.#close();
    this.#rejectAll("the element was removed");
  }

  #group(name: string, members: string[]): object {
    const calls = members.map((member) => [
      member,
      (...args: unknown[]) => this.#call(`${name}.${member}`, args),
    ]);
    const on = (type: string, listener: (detail: unknown) => void) => {
      const topic = `${name}.${type}`;
      if (!this.#topics.has(topic)) this.#port?.postMessage({ topic });
      this.#topics.add(topic);
      return this.#groupEvents.on(topic, listener);
    };
    return { ...Object.fromEntries(calls), on };
  }

  /** Loads `/view` again if the attributes now give another address. */
  #followAttributes(): void {
    const named = this.getAttribute("server")?.trim();
    let server: URL;
    try {
      server = named
        ? new URL(named.replace(/\/*(\?|$)/, "/$1"), document.baseURI)
        : new URL(".", script?.src);
      if (!/^https?:$/.test(server.protocol)) throw new TypeError();
    } catch {
      this.#address = "";
      this.#close();
      this.#fail('Give the element a server, such as server="http://127.0.0.1:8420".');
      return;
    }
    const address = new URL(`view${server.search}`, server);
    for (const { name, value } of this.attributes) {
      if (isQuery(name)) address.searchParams.set(name, value);
    }
    address.searchParams.set("element", "");
    if (address.href === this.#address) return;
    this.#address = address.href;
    this.#failure = "";
    this.#open();
  }

  #open(): void {
    this.#close();
    const frame = document.createElement("iframe");
    frame.title = "Avatar";
    frame.allow = "autoplay; microphone";
    frame.style.visibility = "hidden"; // or a failure would show the browser's error page
    frame.src = this.#address;
    frame.onload = () => {
      if (!this.#port) this.#timer = window.setTimeout(() => this.#explain(frame), GREETING_MS);
    };
    this.#frame = frame;
    this.#root.append(frame);
  }

  #close(): void {
    clearTimeout(this.#timer);
    if (this.#port) this.#rejectAll("the avatar was unloaded");
    this.#port?.close();
    this.#frame?.remove();
    this.#port = this.#frame = undefined;
  }

  readonly #greet = ({ data, source, origin, ports: [port] }: MessageEvent): void => {
    const frame = this.#frame;
    if (!frame || !port || data !== HELLO || source !== frame.contentWindow) return;
    if (origin !== new URL(this.#address).origin) return;
    clearTimeout(this.#timer);
    if (this.#port) this.#rejectAll("the avatar was reloaded");
    this.#failure = "";
    this.#port = port;
    port.onmessage = ({ data }) => this.#receive(data);
    frame.style.visibility = "";
    for (const topic of this.#topics) port.postMessage({ topic });
    for (const { call } of this.#waiting.values()) this.#send(call);
  };

  async #explain(frame: HTMLIFrameElement): Promise<void> {
    const { message, passing } = await diagnose(this.#address);
    if (frame !== this.#frame || this.#port) return;
    if (passing) this.#timer = window.setTimeout(() => this.#open(), RETRY_MS);
    this.#fail(message);
  }

  #fail(message: string): void {
    if (message === this.#failure) return;
    this.#failure = message;
    this.#rejectAll(message);
    this.#receive({ event: "karada:error", detail: { message } });
  }

  #receive(report: Report): void {
    if ("topic" in report) {
      this.#groupEvents.emit(report.topic, report.detail);
      return;
    }
    if ("event" in report) {
      const { event, detail } = report;
      if (event === "karada:error") {
        console.error(`<${TAG}>: ${(detail as { message: string }).message}`);
      }
      this.dispatchEvent(new CustomEvent(event, { detail, bubbles: true, composed: true }));
      return;
    }
    const waiting = this.#waiting.get(report.id);
    this.#waiting.delete(report.id);
    if (report.error === undefined) waiting?.resolve(report.result);
    else if (waiting) {
      const error = new Error(`${waiting.call.name}: ${report.error}`);
      console.error(`<${TAG}>: ${error.message}`);
      waiting.reject(error);
    }
  }

  #call(name: string, args: unknown[]): Promise<unknown> {
    const answer = new Promise((resolve, reject) => {
      if (this.#failure) throw new Error(`${name}: ${this.#failure}`);
      if (this.#waiting.size >= MOST_WAITING) {
        throw new Error(`${name}: ${MOST_WAITING} calls already wait for the avatar`);
      }
      const call = { id: ++this.#lastId, name, args };
      this.#waiting.set(call.id, { call, resolve, reject });
      this.#send(call);
    });
    answer.catch(() => {}); // failures are in the console, so a caller need not wait for the answer
    return answer;
  }

  #send(call: Call): void {
    try {
      this.#port?.postMessage(call);
    } catch (error) {
      this.#receive({ id: call.id, error: String(error) }); // an argument cannot be copied
    }
  }

  #rejectAll(cause: string): void {
    for (const { call, reject } of this.#waiting.values()) {
      reject(new Error(`${call.name}: ${cause}`));
    }
    this.#waiting.clear();
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, KaradaAvatar);
