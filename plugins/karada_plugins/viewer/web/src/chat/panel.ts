/** The `chat` plugin's panel. */

import { Composer } from "./composer";
import { Conversation } from "./conversation";
import { Log } from "./log";
import { Toolbar } from "./toolbar";

const AVATAR = new URLSearchParams(location.search).get("avatar") ?? "";
const STORAGE_KEY = `karada.conversation:${location.pathname}:${AVATAR}`;

/** A browser may refuse a page its storage. The choice then lasts until a reload. */
function lastOpened(): string {
  try {
    return localStorage.getItem(STORAGE_KEY) ?? "default";
  } catch {
    return "default";
  }
}

function rememberOpened(name: string): void {
  try {
    localStorage.setItem(STORAGE_KEY, name);
  } catch {}
}

export function mount(element: HTMLElement, api: Karada.PanelApi): void {
  const log = new Log();
  const conversation = new Conversation(api, log, {
    changed() {
      composer.stop.hidden = !conversation.replying;
      toolbar.show(conversation.name, conversation.empty);
    },
    refused: (text) => composer.restore(text),
  });
  const composer = new Composer((text) => {
    const sent = conversation.send(text);
    if (!sent) api.notify("The server is not connected.", "error");
    return sent;
  });
  const toolbar = new Toolbar(api, { open, forget: () => conversation.forget() });

  function open(name: string): void {
    conversation.open(name);
    rememberOpened(name);
    // The microphone, and other plugins' scripts, join the conversation that shows.
    document.documentElement.dataset.conversation = name;
    window.dispatchEvent(new Event("karada:conversation"));
  }

  composer.stop.onclick = () => {
    conversation.stop();
    composer.focus();
  };
  element.append(toolbar.element, log.element, composer.element);
  open(lastOpened());
}
