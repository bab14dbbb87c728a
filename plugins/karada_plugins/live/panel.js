/** The live chats: how each connection is, what waits for an answer, and the pause switch. */

const ROUTE = "api/karada/live";

/**
 * @typedef {{source: string, viewer: string, text: string, paid: boolean}} ChatLine
 * @typedef {object} Status
 * @property {boolean} paused
 * @property {{name: string, status: string, working: boolean}[]} sources
 * @property {ChatLine | null} answering
 * @property {ChatLine[]} waiting
 * @property {number} waiting_count
 */

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/**
 * @param {ChatLine} line
 * @param {string} label
 */
function rowFor({ viewer, text, paid }, label = paid ? "paid" : "") {
  const words = make("span", "grow", make("strong", "", make("bdi", "", viewer)), " ");
  words.append(make("bdi", "", text));
  words.style.cssText = "overflow: hidden; text-overflow: ellipsis; white-space: nowrap";
  words.title = text;
  return make("li", "row", words, make("span", "muted", label));
}

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export function mount(element, api) {
  if (api.role !== "control") return;
  const pause = make("button", "", "Pause");
  const summary = make("span", "grow");
  const sources = make("div", "");
  const list = make("ul", "");
  list.setAttribute("aria-label", "Messages that wait for an answer");
  list.style.cssText = "height: 7.5em; overflow-y: auto";
  list.tabIndex = 0;
  element.append(make("div", "row", summary, pause), sources, list);
  let paused = false;

  /** @param {Status} status */
  function show(status) {
    paused = status.paused;
    pause.textContent = paused ? "Resume" : "Pause";
    summary.textContent = paused ? "Paused: nobody is answered" : `${status.waiting_count} waiting`;
    sources.replaceChildren(
      ...status.sources.map(({ name, status, working }) => {
        const line = make("p", working ? "muted" : "", `${name}: ${status}`);
        if (!working) line.style.color = "var(--danger)";
        return line;
      }),
    );
    const answering = status.answering ? [rowFor(status.answering, "answering")] : [];
    list.replaceChildren(...answering, ...status.waiting.map((line) => rowFor(line)));
  }

  const refresh = async () => show(await api.request(ROUTE));
  pause.onclick = async () => {
    await api.request(ROUTE, { method: "PATCH", json: { paused: !paused } });
    await refresh();
  };
  api.on("live_status", show);
  api.on("state_full", refresh);
  return refresh();
}
