"""What the studio offers to scripts: `window.karada`, the global calls and the panel API."""

import tempfile
from pathlib import Path

from tests.browser import pages
from tests.support.serving import serving
from tests.support.skins import write

PLUGIN = {
    "probe.js": "export function mount(element, api) { window._api = api; element.append('.'); }",
    "probe.py": """
from pathlib import Path
from karada_host import hookimpl
from karada_plugins.contracts import Panel

@hookimpl
def karada_services():
    return {Panel: Panel("probe", "Probe", Path(__file__).with_suffix(".js"))}
""",
    "probe-1.dist-info/METADATA": "Name: probe\nVersion: 1\n",
    "probe-1.dist-info/entry_points.txt": "[karada]\nprobe = probe\n",
}
LIST = """() => {
  const blank = document.body.appendChild(document.createElement("iframe")).contentWindow;
  const added = Object.entries(window).filter(([key]) => !(key in blank) && /^[a-z]/i.test(key));
  const roots = {
    window: Object.fromEntries(added), karada, inspected: karada.inspect(), panel: window._api,
  };
  return Object.entries(roots).flatMap(([name, object]) =>
    Object.entries(object).map(([key, value]) =>
      `${name}.${key}${typeof value === "function" ? " is a function" : ""}`)).sort();
}"""


def read():
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PYTHONPATH": str(write(Path(folder), PLUGIN))}
        with serving("--enable", "probe", env=environment) as served, pages.chromium() as browser:
            page = pages.new_page(browser, [], size=pages.DESK)
            page.goto(f"{served.url}/?fps=4")
            pages.wait_until(page, lambda frame: frame["ready"], "the first frame")
            page.evaluate(
                "async () => { while (!window._api) await new Promise((go) => setTimeout(go, 20)) }"
            )
            return page.evaluate(LIST)
