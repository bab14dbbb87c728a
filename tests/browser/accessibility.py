"""What axe-core finds in a page as it shows now."""

from tests.support import needs

AXE = needs.ROOT / "plugins/karada_plugins/viewer/web/node_modules/axe-core/axe.min.js"


def faults(page):
    """Each rule that is broken, of any weight, with the elements that break it."""
    if not AXE.exists():
        needs.missing("axe-core is not installed: run `npm ci` in the viewer's web folder")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8") + ";0")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    return {rule["id"]: [node["html"][:120] for node in rule["nodes"]] for rule in found}
