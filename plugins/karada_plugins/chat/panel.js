/** The panel needs a Markdown library, so it is bundled with the viewer: see its `src/chat`. */

/**
 * @param {HTMLElement} element
 * @param {Karada.PanelApi} api
 */
export async function mount(element, api) {
  if (api.role !== "control") return;
  const bundle = await import(api.url("viewer/static/chat.js"));
  bundle.mount(element, api);
}
