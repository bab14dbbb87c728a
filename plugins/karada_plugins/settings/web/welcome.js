/** The first run, on the Talk tab. The studio loads one script for a panel, so this one fetches the rest. */

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export async function mount(element, api) {
  if (api.role !== "control") return;
  /** @type {typeof import("./guide.js")} */
  const { offerGuide } = await import(api.url("settings/static/guide.js"));
  await offerGuide(element, api);
}
