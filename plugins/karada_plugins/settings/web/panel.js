/** The Settings tab. The studio loads one script for a panel, so this one fetches the rest. */

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export async function mount(element, api) {
  if (api.role !== "control") return;
  /** @type {typeof import("./plugin_list.js")} */
  const { showPlugins } = await import(api.url("settings/static/plugin_list.js"));
  await showPlugins(element, api);
}
