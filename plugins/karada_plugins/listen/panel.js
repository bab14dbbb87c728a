/** The microphone's row: its switch, a level meter, the mode and the device. */

const REMEMBERED = "karada-microphone";
const STATUS_MS = 1000;
const METER_MS = 60;
/** How much of the meter's last level is left one reading later. */
const METER_FALL = 0.8;
const MODES = {
  open: ["Open", "Always listening. Speak to interrupt"],
  deaf: ["Take turns", "Deaf while the avatar speaks"],
  push: ["Push to talk", "Listening only while you hold the button"],
};
const ICON = "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM6 11a6 6 0 0 0 12 0M12 17v4";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function icon() {
  const holder = make("span", { "aria-hidden": "true" });
  holder.style.display = "contents";
  holder.innerHTML = `<svg viewBox="0 0 24 24" width="20" height="20" fill="none"
    stroke="currentColor" stroke-width="1.8" stroke-linecap="round"><path d="${ICON}"/></svg>`;
  return holder;
}

/** @returns {{mode?: string, device?: string}} */
function recall() {
  try {
    return JSON.parse(localStorage.getItem(REMEMBERED) ?? "") ?? {};
  } catch {
    return {};
  }
}

/** @param {{mode: string, device: string}} choices */
function remember(choices) {
  try {
    localStorage.setItem(REMEMBERED, JSON.stringify(choices));
  } catch {
    // The browser is set to keep no data.
  }
}

/**
 * @param {Karada.Microphone} microphone
 * @param {Karada.ListenStatus | undefined} models
 */
function describe({ state, listening, options }, models) {
  if (models?.status === "downloading") {
    return `Downloading ${Math.floor(100 * (models.progress ?? 0))}%`;
  }
  if (models?.status === "loading") return "Getting ready…";
  if (state === "off") return "Microphone off";
  if (state === "starting") return "Connecting…";
  if (listening) return "Listening…";
  return options.mode === "push" ? "Ready" : "Speak now";
}

/**
 * The button listens for as long as a pointer, Space or Enter holds it down.
 * @param {Karada.Microphone} microphone
 */
function holdButton(microphone) {
  const button = make("button", { type: "button", class: "hold" }, "Hold");
  button.setAttribute("aria-label", "Hold to talk");
  button.onpointerdown = ({ pointerId }) => {
    button.setPointerCapture(pointerId);
    microphone.press();
  };
  button.onkeydown = ({ key }) => {
    if (key === " " || key === "Enter") microphone.press();
  };
  button.onlostpointercapture = button.onkeyup = button.onblur = () => microphone.release();
  button.oncontextmenu = (event) => event.preventDefault();
  return button;
}

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export function mount(element, { role, microphone }) {
  if (role !== "control") return;
  const toggle = make("button", { type: "button", class: "switch-microphone" }, icon());
  toggle.setAttribute("aria-label", "Microphone");
  const hold = holdButton(microphone);
  const status = make("span", { role: "status" });
  const meter = make("span", { class: "level", "aria-hidden": "true" });
  const modes = Object.entries(MODES).map(([value, [label = "", title = ""]]) =>
    make("option", { value, title }, label),
  );
  const mode = make("select", { "aria-label": "When to listen" }, ...modes);
  const device = make("select", { "aria-label": "Input device", class: "device", hidden: "" });
  device.title = "Input device";
  const problem = make("p", { class: "error", role: "alert", hidden: "" });
  const reading = make("span", { class: "reading" }, status, meter);
  element.append(
    make("div", { class: "microphone" }, toggle, hold, reading, mode, device),
    problem,
  );

  const remembered = recall();
  if (remembered.mode && remembered.mode in MODES) mode.value = remembered.mode;
  let wantedDevice = remembered.device ?? "";
  /** @type {Karada.ListenStatus | undefined} */
  let models;
  const timers = { status: 0, meter: 0 };
  let level = 0;

  /** @param {string} [message] */
  function complain(message = "") {
    problem.textContent = message;
    problem.hidden = !message;
  }

  function show() {
    const on = microphone.state !== "off";
    toggle.setAttribute("aria-pressed", String(on));
    toggle.title = on ? "Turn the microphone off" : "Talk to the avatar";
    hold.hidden = !on || microphone.options.mode !== "push";
    hold.setAttribute("aria-pressed", String(microphone.pressed));
    const words = describe(microphone, models);
    if (status.textContent !== words) status.textContent = status.title = words;
    meter.hidden = !on;
    clearInterval(timers.meter);
    if (on) timers.meter = window.setInterval(showLevel, METER_MS);
  }

  function showLevel() {
    level = Math.max(microphone.level, level * METER_FALL);
    meter.style.setProperty("--level", level.toFixed(2));
  }

  async function followModels() {
    models = await microphone.status().catch(() => undefined);
    if (models?.error) complain(models.error);
    show();
    clearTimeout(timers.status);
    if (models?.status === "loading" || models?.status === "downloading") {
      timers.status = window.setTimeout(followModels, STATUS_MS);
    }
  }

  /** A browser names its devices only once it has been allowed one. */
  async function listDevices() {
    const found = await microphone.devices();
    device.replaceChildren(...found.map(({ id, label }) => make("option", { value: id }, label)));
    if (found.some(({ id }) => id === wantedDevice)) device.value = wantedDevice;
    device.hidden = found.length < 2;
  }

  async function start() {
    complain();
    const chosen = /** @type {Karada.MicrophoneOptions["mode"]} */ (mode.value);
    try {
      await microphone.start({ mode: chosen, device: (wantedDevice && device.value) || undefined });
      await listDevices();
      // Opening the socket makes the server try again to load a model that failed.
      timers.status = window.setTimeout(followModels, STATUS_MS);
    } catch (error) {
      complain(/** @type {Error} */ (error).message);
    }
  }

  toggle.onclick = () => (microphone.state === "off" ? start() : microphone.stop());
  mode.onchange = device.onchange = ({ target }) => {
    if (target === device) wantedDevice = device.value;
    remember({ mode: mode.value, device: wantedDevice });
    if (microphone.state !== "off") void start();
  };
  microphone.on("change", show);
  microphone.on("error", ({ message }) => complain(message));
  microphone.on("transcript", () => complain());
  navigator.mediaDevices?.addEventListener("devicechange", listDevices);
  show();
  void listDevices();
  void followModels();
}
