/** The guide's step that turns listening on, and shows what the microphone picks up. */

import { button, make } from "./dom.js";

const POLL_MS = 500;
const METER_MS = 60;

/** @type {import("./guide.js").Step} */
export const microphoneStep = {
  name: "Microphone",
  title: "Try the microphone",
  lead: "Talk instead of typing. Whisper turns speech into text on this computer.",

  async show({ body, client, status, left }) {
    const { microphone } = client.api;
    const { plugins } = await client.list();
    const isOn = (/** @type {string} */ name) => plugins.some((p) => p.name === name && p.on);
    if (!isOn("listen")) {
      const turnOn = () =>
        status.during("Turning it on…", async () => {
          await client.save({}, { ...(!isOn("transcribe") && { whisper: true }), listen: true });
          location.reload(); // The studio gains a panel, and the guide comes back to this step.
        });
      const note = make("small", {}, "The first time, this downloads the models that it needs.");
      body.append(make("div", { className: "row" }, button("Turn on listening", turnOn)), note);
      return async () => {};
    }

    const level = make("progress", { value: 0, ariaLabel: "How loud it is" });
    const heard = make("p", { className: "heard", dir: "auto" }, "What you say will show here.");
    heard.setAttribute("aria-live", "polite");
    const trial = button("Try it", () =>
      microphone.state === "off"
        ? microphone.start({ answer: false }).then(followModels, (error) => status.fail(error))
        : microphone.stop(),
    );
    body.append(make("div", { className: "row meter" }, trial, level), heard);

    const bar = make("progress", { ariaLabel: "Downloading the model" });
    async function followModels() {
      const models = await microphone.status().catch((error) => status.fail(error));
      if (!models || left.aborted) return;
      if (models.error) return status.fail(models.error);
      if (models.status === "ready") return status.done("Ready to listen.");
      if (models.progress) bar.value = models.progress;
      else bar.removeAttribute("value");
      if (!bar.isConnected) status.say("Getting the model ready…", bar);
      setTimeout(followModels, POLL_MS);
    }

    const meter = setInterval(() => {
      level.value = microphone.level;
    }, METER_MS);
    const stops = [
      microphone.on("change", () => {
        trial.textContent = microphone.state === "off" ? "Try it" : "Stop";
      }),
      microphone.on("transcript", ({ text }) => heard.replaceChildren(make("q", {}, text))),
      microphone.on("error", (error) => status.fail(error)),
      () => clearInterval(meter),
      () => microphone.stop(),
    ];
    const leave = () => {
      for (const stop of stops) stop();
    };
    microphone.stop();
    if (left.aborted) leave();
    left.addEventListener("abort", leave);
    void followModels();
    return async () => {};
  },
};
