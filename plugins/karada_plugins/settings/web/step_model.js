/** The guide's step that connects a model server. */

import { button, field, make } from "./dom.js";

const OTHER = "Another address";
/** @type {Record<string, string>} */
const PRESETS = {
  Ollama: "http://127.0.0.1:11434/v1",
  "LM Studio": "http://127.0.0.1:1234/v1",
  "llama.cpp": "http://127.0.0.1:8080/v1",
  OpenAI: "https://api.openai.com/v1",
  OpenRouter: "https://openrouter.ai/api/v1",
  [OTHER]: "",
};

/** @type {import("./guide.js").Step} */
export const modelStep = {
  name: "Model",
  title: "Choose a language model",
  lead: "It writes the replies. Use a server on this computer, or a hosted one with your key.",

  async show({ body, client, status }) {
    const { base_url, api_key, model } = await client.settings("llm");
    const address = make("input", { value: base_url?.value ?? "", inputMode: "url" });
    const key = make("input", { type: "password", autocomplete: "new-password" });
    const models = make("select", { className: "grow" });
    const name = make("input", { value: model?.value ?? "", spellcheck: false });
    const presets = Object.entries(PRESETS).map(([title, url]) =>
      button(title, () => {
        address.value = url;
        changed();
        if (!url) address.focus();
      }),
    );
    const listed = field("Model", models);
    const typed = field("Model name", name, "Test lists the server's models, to choose from.");
    const lock = (/** @type {typeof model} */ setting, hint = "") =>
      setting?.locked_by ? `Locked by ${setting.locked_by}` : hint;
    for (const control of [address, ...presets]) control.disabled = !!base_url?.locked_by;
    key.disabled = !!api_key?.locked_by;
    models.disabled = name.disabled = !!model?.locked_by;
    body.append(
      make("div", { className: "choices" }, ...presets),
      field("Address", address, lock(base_url), button("Test", test)).node,
      field("Key", key, lock(api_key, "Only a hosted service needs one.")).node,
      listed.node,
      typed.node,
    );

    const moved = () => address.value.trim() !== base_url?.value;
    function changed() {
      const chosen = Object.keys(PRESETS).find((each) => PRESETS[each] === address.value.trim());
      for (const each of presets) {
        each.setAttribute("aria-pressed", String(each.textContent === (chosen ?? OTHER)));
      }
      key.placeholder = api_key?.is_set && !moved() ? "Stored. Type to replace it" : "";
      [listed.node.hidden, typed.node.hidden] = [true, false];
      if (!status.busy) status.say();
    }
    address.oninput = changed;
    address.onkeydown = key.onkeydown = (event) => event.key !== "Enter" || test();
    models.onchange = () => {
      name.value = models.value;
    };
    changed();

    function asked() {
      if (!address.value.trim()) throw new Error("Type the server's address.");
      return {
        ...(moved() && { base_url: address.value.trim() }),
        ...(key.value.trim() && { api_key: key.value.trim() }),
      };
    }

    function test() {
      return status.during("Asking the server…", async () => {
        const found = await client.models(asked());
        if (!found.length) throw new Error("The server answers, but has no model. Load one in it.");
        models.replaceChildren(...found.map((value) => make("option", { value }, value)));
        // A model for embeddings cannot chat.
        const first = found.find((each) => !/embed/i.test(each)) ?? found[0] ?? "";
        if (!found.includes(name.value) && !name.disabled) name.value = first;
        models.value = name.value;
        [listed.node.hidden, typed.node.hidden] = [false, true];
        status.done(`Connected. It has ${found.length} model${found.length > 1 ? "s" : ""}.`);
      });
    }

    return async () => {
      // Without a model's name, nothing shows that there is a server at all.
      if (!name.value.trim()) await client.models(asked());
      const llm = { model: name.value.trim() || null, ...(moved() && { api_key: null }), ...asked() };
      await client.save({ llm }, { llm: true });
    };
  },
};
