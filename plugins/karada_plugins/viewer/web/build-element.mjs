/** Builds `<karada-avatar>` and its types. Both follow the type of `window.karada`. */

import { execFileSync } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

const PROJECT = "src/element/tsconfig.types.json";

export async function buildElement(outdir, target) {
  const emitted = `${outdir}-types`;
  const tsc = ["node_modules/typescript/bin/tsc", "-p", PROJECT, "--outDir", emitted];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
  const types = await readFile(join(emitted, "element/types.d.ts"), "utf8");
  await rm(emitted, { recursive: true });
  await writeFile(join(outdir, "karada-avatar.d.ts"), types);

  const [, members] = /^declare const calls: \{$(.*?)^\};/ms.exec(types);
  const calls = [...members.matchAll(/^ {4}(\w+): \(/gm)].map(([, name]) => name);
  const groups = [...members.matchAll(/^ {4}(\w+): \{$(.*?)^ {4}\};/gms)].map(([, name, body]) => [
    name,
    [...body.matchAll(/^ {8}(\w+):/gm)].map(([, member]) => member),
  ]);
  await build({
    entryPoints: ["src/element/element.ts"],
    outfile: join(outdir, "karada-avatar.js"),
    define: { CALLS: JSON.stringify(calls), GROUPS: JSON.stringify(groups) },
    bundle: true,
    minify: true,
    // Unlike a module, a classic script loads on a page that is not allowed, and can say so.
    format: "iife",
    target,
    logLevel: "warning",
  });
}
