/**
 * The side of `<karada-avatar>` that runs in `/view`: it takes calls, and reports events.
 *
 * The parent is trusted, because the page's `frame-ancestors` lets only allowed origins frame it.
 */

import { APP_EVENTS } from "../bridge";
import { causeOf } from "../cause";
import { byId } from "../dom";
import { type Call, HELLO, type Report, type Subscription } from "./messages";

type Members = Record<string, unknown>;

export function serveElement(): void {
  const { port1: port, port2 } = new MessageChannel();
  const report = (message: Report) => port.postMessage(message);
  const { karada } = window as { karada?: Members };
  // There is no `window.karada` if the viewer could not start, as without WebGL.
  const failure = karada ? "" : byId("blocker").textContent;

  for (const type of APP_EVENTS) {
    const event = `karada:${type}`;
    addEventListener(event, (heard) => report({ event, detail: (heard as CustomEvent).detail }));
  }
  const invoke = (name: string, args: unknown[]) => {
    const [first = "", second] = name.split(".");
    const [owner, key] = second ? [karada?.[first] as Members, second] : [karada, first];
    if (!owner || !(key in owner)) throw new Error(failure || "this server has no such call");
    const member = owner[key];
    return typeof member === "function" ? member.apply(owner, args) : member;
  };
  port.onmessage = async ({ data }: MessageEvent<Call | Subscription>) => {
    if ("topic" in data) {
      const { topic } = data;
      const [group, type] = topic.split(".");
      if (karada) invoke(`${group}.on`, [type, (detail: unknown) => report({ topic, detail })]);
      return;
    }
    try {
      report({ id: data.id, result: await invoke(data.name, data.args) });
    } catch (error) {
      report({ id: data.id, error: causeOf(error) });
    }
  };
  parent.postMessage(HELLO, "*", [port2]);
  if (failure) report({ event: "karada:error", detail: { message: failure } });
}
