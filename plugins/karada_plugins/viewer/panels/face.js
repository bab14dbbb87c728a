/** Buttons for the skin's passing expressions, and a slider for each lasting emotion. */

const EXPRESSIONS = ["smile", "grin", "wink", "surprised", "sad", "angry"];
const EMOTIONS = ["happy", "relaxed", "sad", "angry", "surprised"];
const MOST_SLIDERS = 12;

/** @param {unknown} value */
function namesIn(value) {
  const names = value && typeof value === "object" ? Object.keys(value) : [];
  return names.filter((name) => name !== "neutral");
}

/** @param {string} name */
function label(name) {
  return name.replace(/_/g, " ");
}

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export function mount(element, api) {
  if (api.role !== "control") return;
  const pills = Object.assign(document.createElement("div"), { className: "row pills" });
  const sliders = Object.assign(document.createElement("div"), { className: "sliders" });
  const reset = Object.assign(document.createElement("button"), { className: "quiet" });
  reset.textContent = "Reset face";
  const lacking = Object.assign(document.createElement("p"), { className: "muted note" });
  sliders.append(reset);
  element.append(pills, sliders, lacking);
  /** The emotions that always have a slider. */
  let emotions = EMOTIONS;
  let expression = "";
  /** @type {Record<string, number>} */
  let values = {};
  let sending = false;
  let unsent = false;

  /**
   * Whether two names move the same parts of this model, as `joy` and `happy` may.
   * @param {string} name
   * @param {string} other
   */
  function alike(name, other) {
    const parts = (/** @type {string} */ each) =>
      Object.keys(api.faceOf(each) ?? {})
        .sort()
        .join();
    return (
      name === other ||
      (!emotions.includes(other) && parts(name) !== "" && parts(name) === parts(other))
    );
  }

  /** An emotion that somebody else set gets a slider too, unless one already stands for it. */
  function show() {
    const inputs = () => [...sliders.querySelectorAll("input")];
    const set = Object.keys(values);
    for (const slider of inputs()) {
      const spare = !emotions.includes(slider.name) && !set.includes(slider.name);
      if (spare && slider !== document.activeElement) slider.parentElement?.remove();
    }
    for (const name of set.slice(0, MOST_SLIDERS)) {
      if (!inputs().some((slider) => alike(slider.name, name))) reset.before(sliderFor(name));
    }
    for (const slider of inputs()) {
      const its = set.filter((name) => alike(slider.name, name));
      slider.value = String(Math.max(0, ...its.map((name) => values[name] ?? 0)));
    }
    markLacking();
  }

  function markLacking() {
    const lacks = (/** @type {string} */ name) =>
      Object.keys(api.faceOf(name) ?? { name }).length === 0;
    const missing = new Set();
    for (const control of [
      ...pills.querySelectorAll("button"),
      ...sliders.querySelectorAll("input"),
    ]) {
      control.disabled = lacks(control.name);
      if (control.disabled) missing.add(label(control.name));
    }
    lacking.textContent = missing.size
      ? `This model has no face for: ${[...missing].join(", ")}.`
      : "";
    mark(expression);
  }

  /** One request at a time, so that a drag's last value is the one that stays. */
  async function send() {
    unsent = true;
    if (sending) return;
    sending = true;
    try {
      while (unsent) {
        unsent = false;
        await api.request("api/karada/face", { json: { values } });
      }
    } finally {
      sending = false;
    }
  }

  /** @param {string} name */
  function sliderFor(name) {
    const slider = document.createElement("input");
    Object.assign(slider, { type: "range", name, min: "0", max: "1", step: "0.05" });
    slider.oninput = () => {
      const others = Object.entries(values).filter(([other]) => !alike(name, other));
      values = { ...Object.fromEntries(others), [name]: slider.valueAsNumber };
      return send();
    };
    const row = Object.assign(document.createElement("label"), { className: "muted capital" });
    row.append(label(name), slider);
    return row;
  }

  /**
   * @param {string} name
   * @param {string} title
   */
  function pillFor(name, title) {
    const button = document.createElement("button");
    Object.assign(button, { className: "capital", name, textContent: label(name), title });
    button.onclick = () => api.request("api/karada/expression", { json: { name, intensity: 1 } });
    return button;
  }

  function mark(active = "") {
    expression = active;
    for (const button of pills.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", String(button.name === active && !button.disabled));
    }
  }

  let listed = "";
  async function list() {
    // The status chip already says when the server is away.
    const { persona } = await api.request("api/viewer/setup").catch(() => ({}));
    if (!persona || JSON.stringify(persona) === listed) return;
    listed = JSON.stringify(persona);
    const own = namesIn(persona.facial_expressions);
    const describe = (/** @type {string} */ name) =>
      persona.facial_expressions?.[name]?.description;
    pills.replaceChildren(
      ...(own.length ? own : EXPRESSIONS).map((n) => pillFor(n, describe(n) ?? "")),
    );
    emotions = [...new Set([...EMOTIONS, ...namesIn(persona.emotions)])];
    sliders.replaceChildren(...emotions.map(sliderFor), reset);
    show();
  }

  reset.onclick = () => {
    values = {};
    show();
    return Promise.all([send(), api.request("api/karada/expression", { method: "DELETE" })]);
  };
  api.on("vrm_face", (message) => {
    if (sending) return;
    values = message.values;
    show();
  });
  api.on("vrm_expression_set", ({ name }) => mark(name));
  api.on("vrm_expression_clear", () => mark());
  // A replay has no message for an expression that ended meanwhile.
  api.on("state_full", (state) => mark(state.expression?.name));
  api.on("model_shown", show);
  api.on("state_full", list);
  api.on("skin", list);
  return list();
}
