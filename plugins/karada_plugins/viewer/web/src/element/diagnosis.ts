/** Why a frame shows no avatar. A browser does not tell a page that, so the server is asked. */

export interface Diagnosis {
  message: string;
  /** Whether waiting may mend it. */
  passing: boolean;
}

export async function diagnose(address: string): Promise<Diagnosis> {
  const server = new URL(".", address);
  const answers = (mode: RequestMode) =>
    fetch(new URL("karada-avatar.js", server), { mode, method: "HEAD", cache: "no-store" }).then(
      (response) => response.ok || response.type === "opaque",
      () => false,
    );
  // Any page may send a `no-cors` request, but only an allowed one may read an answer.
  if (!(await answers("no-cors"))) {
    return { message: `Karada does not answer at ${server}. Is it running?`, passing: true };
  }
  if (window.origin === "null" || location.protocol === "file:") {
    const remedy = "Serve it over HTTP, and add its origin to server.allowed_origins";
    return { message: `A page opened as a file cannot show Karada. ${remedy}.`, passing: false };
  }
  if (!(await answers("cors"))) {
    const setting = `allowed_origins = ["${window.origin}"]`;
    const remedy = `Add ${setting} to [server] in its karada.toml, and restart it`;
    return { message: `Karada at ${server} does not allow this page. ${remedy}.`, passing: true };
  }
  const refusal = await refusalOf(address);
  if (refusal) return { message: `Karada at ${server} refused: ${refusal}`, passing: true };
  const hint = "Check this page's frame-src, and that every page around it is allowed too";
  return { message: `The frame of Karada at ${server} did not load. ${hint}.`, passing: true };
}

/** What the server says against the frame's address, such as that it has no such avatar. */
async function refusalOf(address: string): Promise<string | undefined> {
  try {
    const response = await fetch(address, { cache: "no-store" });
    return response.ok ? undefined : (await response.json()).error;
  } catch {
    return undefined;
  }
}
