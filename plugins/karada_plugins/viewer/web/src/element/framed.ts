/**
 * The side of `<karada-avatar>` that runs in `/view`: it takes calls, and reports events.
 *
 * The parent is trusted, because the page's `frame-ancestors` lets only allowed origins frame it.
 */

import { APP_EVENTS } from "../bridge";
import { causeOf } from "../cause";
import { byId } from "../dom";
import { type Call, HELLO, type Report } from "./messages";

type Calls = Record<string, (...args: unknown[]) => unknown>;

export function serveElement(): void {
  const { port1: port, port2 } = new MessageChannel();
  const report = (message: Report) => port.postMessage(message);
  const { karada } = window as { karada?: Calls };
  // There is no `window.karada` if the viewer could not start, as without WebGL.
  const failure = karada ? "" : byId("blocker").textContent;

  for (const type of APP_EVENTS) {
    const event = `karada:${type}`;
    addEventListener(event, (heard) => report({ event, detail: (heard as CustomEvent).detail }));
  }
  port.onmessage = async ({ data: { id, name, args } }: MessageEvent<Call>) => {
    try {
      const call = karada?.[name];
      if (!call) throw new Error(failure || "this server has no such call");
      report({ id, result: await call(...args) });
    } catch (error) {
      report({ id, error: causeOf(error) });
    }
  };
  parent.postMessage(HELLO, "*", [port2]);
  if (failure) report({ event: "karada:error", detail: { message: failure } });
}
