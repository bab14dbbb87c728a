/** `/view`: the avatar alone, for OBS and WebViews. */

import { serveElement } from "./element/framed";
import { query } from "./link/http";
import { showAnsweredMessage } from "./live";
import { openPage } from "./page";
import { flag, showCaptions } from "./speech/overlay";

const asked = query.get("bg") ?? "";
// A `#` would end the query, so hex colours come without it.
document.body.style.backgroundColor = /^[\da-f]{3,8}$/i.test(asked) ? `#${asked}` : asked;

openPage((viewer, speech) => {
  if (flag("captions")) showCaptions(viewer, speech);
  if (flag("chat")) showAnsweredMessage(viewer);
});

if (query.has("element") && parent !== window) serveElement();
