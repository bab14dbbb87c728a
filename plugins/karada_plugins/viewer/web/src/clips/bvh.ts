/** Rewrites a BVH file into the one layout that three.js reads. */

const CHANNEL = /\b([xyz])(position|rotation)\b/gi;

function tidyStatement(statement: string): string {
  const [first = "", ...rest] = statement.trim().split(/\s+/);
  const keyword = first.toUpperCase();
  // Tracks bind by name, and the loader would cut a name at its first space.
  if (keyword === "ROOT" || keyword === "JOINT") return `${keyword} ${rest.join("_")}`;
  return [keyword, ...rest]
    .join(" ")
    .replace(CHANNEL, (_, axis, kind) => axis.toUpperCase() + kind.toLowerCase());
}

export function tidyBvh(text: string): string {
  const start = text.search(/(^|\})[ \t]*MOTION[ \t]*$/im);
  const motion = text.slice(start).replace(/^\}?\s*MOTION/i, "");
  const hierarchy = text
    .slice(0, text[start] === "}" ? start + 1 : start)
    .replace(/[{}]/g, "\n$&\n")
    .split(/[\r\n]+/)
    .map(tidyStatement)
    .filter(Boolean);
  const rows = motion
    .replace(/Frames\s*:\s*/i, "Frames: ")
    .replace(/Frame\s+Time\s*:\s*/i, "Frame Time: ");
  return [...hierarchy, "MOTION", rows.trim()].join("\n");
}
