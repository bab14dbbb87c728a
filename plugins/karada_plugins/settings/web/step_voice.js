/** The guide's step that picks a voice, downloads it and lets the user hear it. */

import { button, field, make } from "./dom.js";

const POLL_MS = 300;
const ESPEAK = "espeak";
/** @type {Record<string, string>} */
const SPELLED = { ljspeech: "LJ Speech", hfc_male: "HFC male" };

/** Each language with its greeting and some of Piper's voices. */
const LANGUAGES = [
  {
    name: "English",
    hello: "Hello! This is how I sound.",
    voices: ["en_US-ljspeech", "en_US-amy", "en_US-lessac", "en_US-hfc_male", "en_GB-alan"],
  },
  { name: "Deutsch", hello: "Hallo! So klinge ich.", voices: ["de_DE-thorsten"] },
  { name: "Español", hello: "¡Hola! Así suena mi voz.", voices: ["es_ES-davefx"] },
  { name: "Français", hello: "Bonjour ! Voici ma voix.", voices: ["fr_FR-siwis"] },
  { name: "Italiano", hello: "Ciao! Questa è la mia voce.", voices: ["it_IT-paola"] },
  { name: "Polski", hello: "Cześć! Tak brzmi mój głos.", voices: ["pl_PL-gosia"] },
  { name: "Português", hello: "Olá! Esta é a minha voz.", voices: ["pt_BR-faber"] },
  { name: "Русский", hello: "Привет! Так звучит мой голос.", voices: ["ru_RU-irina"] },
  { name: "中文", hello: "你好！这是我的声音。", voices: ["zh_CN-huayan"] },
].map((language) => ({ ...language, voices: language.voices.map((each) => `${each}-medium`) }));

/** @param {string} value */
function optionFor(value) {
  const [locale = "", speaker = ""] = value.split("-");
  const name = (SPELLED[speaker] ?? speaker).replace(/_/g, " ").replace(/^./, (first) => first.toUpperCase());
  return make("option", { value }, `${name} (${locale.replace("_", "-")})`);
}

/** @type {import("./guide.js").Step} */
export const voiceStep = {
  name: "Voice",
  title: "Pick a voice",
  lead: "Piper's voices run on this computer. Each is downloaded once, and is about 60 MB.",

  async show({ body, client, status, left }) {
    const isOn = async (/** @type {string} */ name) =>
      (await client.list()).plugins.some((each) => each.name === name && each.on);
    const current = (await isOn("piper")) ? (await client.settings("piper")).voice?.value : null;
    const choice = make("select", { className: "grow" });
    const other = make("input", { placeholder: "nl_BE-nathalie-medium", spellcheck: false });
    for (const { name, voices } of LANGUAGES) {
      choice.append(make("optgroup", { label: name }, ...voices.map(optionFor)));
    }
    choice.append(
      make(
        "optgroup",
        { label: "More" },
        make("option", { value: "" }, "Another Piper voice…"),
        make("option", { value: ESPEAK }, "eSpeak NG: robotic, with no download"),
      ),
    );
    const voices = LANGUAGES.flatMap((language) => language.voices);
    const native = voices.find((voice) => voice.startsWith(navigator.language.slice(0, 2)));
    choice.value = current && !voices.includes(current) ? "" : (current ?? native ?? voices[0]);
    other.value = choice.value ? "" : current;
    const named = field("The voice's name", other);
    const samples = { href: "https://rhasspy.github.io/piper-samples/", target: "_blank", rel: "noopener" };
    choice.onchange = () => {
      named.node.hidden = choice.value !== "";
    };
    named.node.hidden = choice.value !== "";
    body.append(
      field("Voice", choice, "", button("Hear it", hear)).node,
      named.node,
      make("small", {}, "Each voice has its own licence. ", make("a", samples, "Piper's page"), " has them all."),
    );

    /** @param {string} name */
    async function download(name) {
      const bar = make("progress", { ariaLabel: "Downloading the voice" });
      let state = await client.request("api/piper/download", { json: { name } });
      if (state.status === "downloading") status.say("Downloading the voice…", bar);
      while (state.status === "downloading") {
        if (state.total_bytes) bar.value = state.received_bytes / state.total_bytes;
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        state = await client.request("api/piper/download");
      }
      if (state.status !== "done") throw new Error(state.error ?? "The download was interrupted.");
      return state.name;
    }

    async function use() {
      const name = choice.value || other.value.trim();
      if (!name) throw new Error("Type the voice's name.");
      if (name === ESPEAK) {
        return client.save({ speech: { voice: ESPEAK } }, { speech: true, espeak: true });
      }
      const wasOn = await isOn("piper");
      await client.save({}, { speech: true, piper: true });
      try {
        const voice = await download(name);
        status.say("Loading the voice…");
        await client.save({ piper: { voice }, speech: { voice: "piper" } });
      } catch (error) {
        // With Piper on and no voice, every sentence would bring an error.
        if (!wasOn) await client.save({}, { piper: false });
        throw error;
      }
    }

    function hear() {
      return status.during("Getting the voice ready…", async () => {
        await use();
        const { api } = client;
        // A save restarts the host, and a page that has not reconnected would miss the start.
        while (!api.accepts("action") && !left.aborted) await new Promise((r) => setTimeout(r, 100));
        if (left.aborted) return;
        const language = LANGUAGES.find(({ voices }) => voices.includes(choice.value));
        let failure = "";
        const stop = api.on("tts-error", ({ message }) => {
          failure = message;
        });
        status.say("Speaking…");
        const json = { text: (language ?? LANGUAGES[0])?.hello, wait: true };
        await api.request("api/karada/say", { json }).finally(stop);
        if (failure) throw new Error(failure);
        status.done("That is the voice now.");
      });
    }

    return use;
  },
};
