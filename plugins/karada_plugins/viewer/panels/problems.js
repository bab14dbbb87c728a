/** What `karada check` finds in the skins. The card shows only while there is something to mend. */

const MOST_ROWS = 30;

/** @typedef {{level: string, file: string, problem: string, mend: string | null, skin: string | null}} Finding */

/** @param {Finding} finding */
function rowFor({ level, file, problem, mend }) {
  const row = Object.assign(document.createElement("li"), { className: `finding ${level}-level` });
  const parts = { strong: file, span: problem, small: mend };
  for (const [tag, textContent] of Object.entries(parts)) {
    if (textContent) row.append(Object.assign(document.createElement(tag), { textContent }));
  }
  return row;
}

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export function mount(element, api) {
  if (api.role !== "control") return;
  const list = document.createElement("ul");
  let told = new Set();
  let asking = false;
  let stale = false;

  /** @param {Finding[]} all */
  function show(all) {
    const findings = ["error", "warning"].flatMap((level) => all.filter((f) => f.level === level));
    list.replaceChildren(...findings.slice(0, MOST_ROWS).map(rowFor));
    if (findings.length > MOST_ROWS) {
      const problem = `And ${findings.length - MOST_ROWS} more. The command karada check lists all.`;
      list.append(rowFor({ level: "note", file: "", problem, mend: null, skin: null }));
    }
    element.replaceChildren(...(findings.length ? [list] : []));
    // A file that cannot be used at all is worth a word on whichever tab is open.
    const unusable = findings.filter(({ level, skin }) => level === "error" || skin === null);
    const notices = unusable.map(({ file, problem }) => `${file}: ${problem}`);
    const fresh = notices.find((notice) => !told.has(notice));
    if (fresh) api.notify(fresh, "error");
    told = new Set(notices);
  }

  async function refresh() {
    stale = true;
    if (asking) return;
    asking = true;
    while (stale) {
      stale = false;
      // The status chip already says when the server is away.
      const answer = await api.request("api/karada/check").catch(() => undefined);
      if (answer) show(answer.findings);
    }
    asking = false;
  }

  api.on("state_full", refresh);
  api.on("skin", refresh);
  // Nothing on the socket tells of a stray file, so look when the user comes back or looks here.
  addEventListener("focus", refresh);
  const pane = element.closest("[role=tabpanel]");
  if (pane) new IntersectionObserver(([seen]) => seen?.isIntersecting && refresh()).observe(pane);
}
