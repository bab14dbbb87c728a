/** A button for each state. A looping state is held until it is pressed again, or the page closes. */

const CONTEXT = `studio-${Math.random().toString(36).slice(2, 8)}`;

/** A state that does not show this long after its button was pressed is not going to. */
const ANSWER_MS = 500;

/** @type {Record<string, string>} */
const ICONS = {
  idle: "M3 12h3.5l2.5-6 5 12 2.5-6H21",
  think: "M9 18h6m-5 3h4M9 15c0-2-3-3-3-6a6 6 0 0 1 12 0c0 3-3 4-3 6z",
  write: "M4 20l1-4.5L16 4.5a2.4 2.4 0 0 1 3.5 3.5l-11 11zM14 6.5l3.5 3.5M13 20h7",
  talk: "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4zm2 5v3m3-4.5v6M15 9v3",
};

/** @param {string} outline */
function icon(outline) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export function mount(element, api) {
  if (api.role !== "control") return;
  const tiles = Object.assign(document.createElement("div"), { className: "tiles" });
  const pills = Object.assign(document.createElement("div"), { className: "row pills" });
  const note = Object.assign(document.createElement("p"), { className: "muted note" });
  note.setAttribute("role", "status");
  element.append(tiles, pills, note);
  let showing = "";
  let held = "idle";
  /** The state that was pressed last, until it shows. */
  let awaited = "";
  let explaining = 0;

  function mark() {
    for (const button of element.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", String(button.value === showing));
    }
  }

  /** Says why the state that was asked for does not show. */
  async function explain() {
    const turn = explaining;
    /** @type {{contexts?: Karada.Json[]}} */
    const { contexts } = await api.request("api/karada/contexts").catch(() => ({}));
    if (turn !== explaining || !api.accepts("action")) return;
    const own = contexts?.find((claim) => claim.context_id === CONTEXT);
    if (contexts && !own) held = "idle"; // Somebody ended it.
    const wanted = awaited || (held === "idle" ? "" : held);
    const holder = contexts?.find((claim) => claim.showing);
    if (!wanted || wanted === showing || (contexts && !holder)) {
      note.textContent = "";
      return;
    }
    const who = holder ? `Another caller (${holder.source})` : "Another caller";
    const next =
      wanted !== "idle" && wanted === held
        ? `“${held}” plays when that ends.`
        : "End it under More, in Claims.";
    const ours = holder?.context_id === CONTEXT;
    note.textContent = ours
      ? `“${held}” is held, and outranks “${wanted}”. Press it again to let go.`
      : `${who} holds the body with “${showing}”. ${next}`;
  }

  function explainSoon() {
    clearTimeout(explaining);
    explaining = window.setTimeout(explain, ANSWER_MS);
  }

  function claim() {
    return api.send({ type: "action", state: held, context_id: CONTEXT, wait: true });
  }

  /** @param {{name: string, loop: boolean}} state */
  function press({ name, loop }) {
    if (loop) held = name === held ? "idle" : name;
    const sent = loop ? claim() : api.send({ type: "action", state: name, gesture: true });
    if (!sent) api.notify("The server is not connected.", "error");
    awaited = loop && name !== held ? "" : name;
    note.textContent = "";
    explainSoon();
  }

  /** @param {{name: string, loop: boolean}} state */
  function buttonFor(state) {
    const button = document.createElement("button");
    const outline = Object.keys(ICONS).includes(state.name) && ICONS[state.name];
    button.className = "capital";
    button.value = button.dataset.state = state.name;
    button.append(...(outline ? [icon(outline)] : []), state.name);
    button.onclick = () => press(state);
    return button;
  }

  let listed = "";
  async function list() {
    /** @type {{states?: {name: string, loop: boolean}[]}} */
    const { states } = await api.request("api/viewer/setup").catch(() => ({}));
    if (!states) return; // The status chip already says when the server is away.
    const signature = JSON.stringify(states.map(({ name, loop }) => [name, loop]));
    if (signature === listed) return;
    listed = signature;
    const main = Object.keys(ICONS).flatMap((name) => states.filter((s) => s.name === name));
    tiles.replaceChildren(...main.map(buttonFor));
    pills.replaceChildren(...states.filter((state) => !main.includes(state)).map(buttonFor));
    pills.hidden = !pills.hasChildNodes();
    mark();
  }

  api.on("vrm_animation", ({ state }) => {
    if (state !== showing) awaited = note.textContent = "";
    showing = state;
    mark();
    if (held !== "idle") explainSoon();
  });
  // The server ends a socket's claims when it closes, so a new socket claims again.
  api.on("state_full", () => {
    if (held !== "idle" && claim()) explainSoon();
  });
  api.on("state_full", list);
  api.on("skin", list);
}
