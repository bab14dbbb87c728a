/** What a studio panel is given. In a plain script: `@param {Karada.PanelApi} api`. */
declare namespace Karada {
  /** JSON from the server, whose shape the route or the message's type decides. */
  // biome-ignore lint/suspicious/noExplicitAny: panels are plain JavaScript
  type Json = any;

  interface PanelApi {
    /** Whether this page may drive the avatar, or only watch it. */
    readonly role: "control" | "watch";
    /** The full URL of a route or file, with the page's sub-path, token and avatar. */
    url(path: string): string;
    /**
     * Fetches a route and returns its JSON. `json` is sent as the body, by POST unless `method`
     * says otherwise. A refusal throws an `Error` with the server's `message` and `status`.
     */
    request(path: string, options?: RequestInit & { json?: unknown }): Promise<Json>;
    /** Sends a message on the socket. False if the socket is down. */
    send(message: { type: string; [field: string]: unknown }): boolean;
    /** Whether the server takes this type of message from this page, now. */
    accepts(type: string): boolean;
    /** Listens for a type of message, and returns a function that stops listening. */
    on(type: string, listener: (message: Json) => void): () => void;
    /** Shows a short note over the picture. */
    notify(text: string, kind?: "info" | "error"): void;
    /** Brings a part of a panel into sight: chooses its tab, opens its card and scrolls to it. */
    reveal(element: Element): void;
  }
}
