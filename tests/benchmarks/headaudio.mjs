// Runs HeadAudio's own processor and model over sounds, without a browser.
// Usage: node headaudio.mjs PACKAGE_FOLDER, with a JSON list of {rate, samples} on standard input.
// For each sound it prints a list of [seconds, viseme], where the viseme is HeadAudio's number.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const load = (name) => import(pathToFileURL(`${folder}/modules/${name}.mjs`));
const { Processor } = await load("processor");
const { Training } = await load("training");
const { MODEL_VISEME_SIL } = await load("parameters");
const weights = readFileSync(`${folder}/dist/model-en-mixed.bin`).toString("base64");
const { model } = await new Training().loadModel(`data:application/octet-stream;base64,${weights}`);

const heard = JSON.parse(readFileSync(0, "utf8")).map(({ rate, samples }) => {
  const keys = [[-1, MODEL_VISEME_SIL]];
  const postMessage = ({ event, viseme, t }) => {
    if (event === "ended") keys.push([t, MODEL_VISEME_SIL]);
    if (event === "viseme" && viseme !== null) keys.push([t, viseme]);
  };
  const processor = new Processor({ sampleRate: rate }, { port: { postMessage } });
  processor._onmessage({ data: { event: "model", model } });
  processor.process(Float32Array.from(samples));
  return keys;
});
console.log(JSON.stringify(heard));
