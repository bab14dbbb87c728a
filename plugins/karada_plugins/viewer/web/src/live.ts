/** `/view?chat`: the viewer's message that the avatar is answering. */

import { byId, make } from "./dom";
import type { Viewer } from "./viewer";

/** The server repeats the message every 2 s, so one that it has gone silent about is over. */
const SHOWN_FOR_MS = 6000;

interface LiveAnswer {
  message: { viewer: string; text: string; paid: boolean } | null;
}

export function showAnsweredMessage({ connection }: Viewer): void {
  const name = make("strong", { dir: "auto" });
  const words = make("p", { dir: "auto" });
  const card = make("aside", { id: "answering", hidden: true });
  card.append(name, words);
  byId("stage").append(card);
  let timer: ReturnType<typeof setTimeout> | undefined;
  connection.messages.on("live_answer", (said) => {
    const { message } = said as LiveAnswer;
    clearTimeout(timer);
    card.hidden = !message?.text;
    if (!message) return;
    name.textContent = message.viewer;
    words.textContent = message.text;
    card.classList.toggle("paid", message.paid);
    timer = setTimeout(() => {
      card.hidden = true;
    }, SHOWN_FOR_MS);
  });
}
