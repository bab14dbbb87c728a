/** Who claims the body now, strongest first, and why each shows or waits. */

const REFRESH_MS = 1000;

/**
 * @typedef {object} Claim
 * @property {string} context_id
 * @property {string} state
 * @property {number} priority
 * @property {string} source
 * @property {boolean} showing
 * @property {string} reason
 */

/** A flood of turns should not become ten thousand rows a second. */
const MOST_ROWS = 30;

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
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export function mount(element, api) {
  if (api.role !== "control") return;
  const list = make("ul", "");
  element.append(list);
  let listed = "";
  let asking = false;
  let stale = false;

  /** @param {Claim} claim */
  function rowFor({ context_id, state, priority, source, showing, reason }) {
    const end = make("button", "quiet", "End");
    end.setAttribute("aria-label", `End the claim ${context_id}`);
    end.onclick = async () => {
      const route = `api/karada/contexts/${encodeURIComponent(context_id)}`;
      await api.request(route, { method: "DELETE" });
      await refresh();
    };
    const about = make("span", "grow muted", `${source} · priority ${priority}`);
    if (!showing) about.append(make("div", "", reason));
    const row = make("li", "row claim", make("strong", "capital", state), about, end);
    row.classList.toggle("showing", showing);
    row.dataset.state = state;
    row.title = context_id;
    return row;
  }

  /** @param {Claim[]} claims */
  function show(claims) {
    const rows = claims.slice(0, MOST_ROWS);
    // Rebuilding an unchanged list would take the keyboard's focus away.
    const signature = JSON.stringify([
      claims.length,
      rows.map((claim) => [claim.context_id, claim.state, claim.priority, claim.reason]),
    ]);
    if (signature === listed) return;
    listed = signature;
    list.replaceChildren(...rows.map(rowFor));
    const more = claims.length - rows.length;
    const note = more ? `and ${more} more` : "Nobody claims the body, so it idles.";
    if (more || rows.length === 0) list.append(make("li", "row claim muted", note));
  }

  async function refresh() {
    stale = true;
    if (asking || document.hidden || element.closest("details:not([open]), [hidden]")) return;
    asking = true;
    while (stale) {
      stale = false;
      // The status chip already says when the server is away.
      const answer = await api.request("api/karada/contexts").catch(() => undefined);
      if (answer) show(answer.contexts);
    }
    asking = false;
  }

  api.on("vrm_animation", refresh);
  // A claim that waits changes nothing on the socket.
  setInterval(refresh, REFRESH_MS);
  new ResizeObserver(refresh).observe(element); // Its tab was chosen, or its card opened.
}
