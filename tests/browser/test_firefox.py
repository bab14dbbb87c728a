"""A second browser: Firefox draws the studio and `/view`."""

import base64
import io
import os
import signal
import socket
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from tests.browser import anatomy
from tests.browser.pages import PATIENCE_S
from tests.support import needs
from tests.support.serving import wait_for

PREFERENCES = {
    "webgl.force-enabled": "true",
    "network.proxy.type": "0",
    "network.dns.disabled": "true",
}
CANVAS = """const done = arguments[0];
const canvas = document.querySelector("canvas"), before = karada.inspect().renderedAt;
(function look() { // Its pixels can be read only within the frame that drew them.
    const drawnBefore = karada.inspect().renderedAt;
    requestAnimationFrame(() => karada.inspect().renderedAt > Math.max(before, drawnBefore)
        ? done(canvas.toDataURL()) : look());
})();"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """It needs a display for WebGL, so it runs under Xvfb."""
    command = [needs.program("xvfb-run"), "-a", needs.program("firefox-esr", "firefox")]
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    profile = tmp_path_factory.mktemp("firefox")
    preferences = (PREFERENCES | {"marionette.port": port}).items()
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {v});\n' for k, v in preferences))
    command += ["--marionette", "--no-remote", "--profile", profile, "--width=900", "--height=600"]
    environment = os.environ | {"HOME": str(profile), "TMPDIR": str(profile)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            driver = Marionette("127.0.0.1", port=port, startup_timeout=2 * PATIENCE_S)
            driver.raise_for_port(timeout=2 * PATIENCE_S)
            driver.start_session()
            driver.timeout.script = PATIENCE_S
            yield driver
            driver.delete_session()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def showing(firefox, state):
    def frame():
        seen = firefox.execute_script("return window.karada?.inspect()", sandbox=None)
        return seen and seen["ready"] and seen["state"] == state and seen

    return wait_for(frame, f"{state} to show", PATIENCE_S)


def canvas(firefox):
    url = firefox.execute_async_script(CANVAS, sandbox=None)
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    return np.asarray(image.convert("RGBA")).astype(int)


@pytest.mark.parametrize("page", ["/", "/view"])
def test_it_draws_the_avatar_and_follows_a_state(firefox, served, page):
    firefox.navigate(f"{served.url}{page}?fps=4")
    showing(firefox, "idle")
    firefox.execute_script("karada.start('think')", sandbox=None)
    anatomy.assert_stands(showing(firefox, "think"))
    assert served.state == "think"

    alpha = canvas(firefox)[..., 3]
    assert 0.02 < (alpha == 255).mean() < 0.7
    # A dash at the podium's rim is a strong pixel with next to nothing just above and below it.
    floor = alpha[len(alpha) * 2 // 3 :]
    dashes = (floor[2:-2] > 40) & (floor[:-4] < 6) & (floor[4:] < 6)
    assert dashes.sum() < 10
    firefox.execute_script("karada.stop('think')", sandbox=None)
    showing(firefox, "idle")
