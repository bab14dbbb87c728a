/** `/`: the avatar on a podium, with the plugins' panels beside it. */

import { showMicrophoneBadge } from "./listen/badge";
import { openPage } from "./page";
import { flag, furnishStudio, showCaptions } from "./speech/overlay";
import { steerCamera } from "./studio/orbit";
import { showPanels } from "./studio/panels";
import { addPodium } from "./studio/podium";
import { showReadout } from "./studio/readout";
import { offerTokenForm, recallToken } from "./studio/token";

recallToken();
openPage((viewer, speech) => {
  viewer.stage.camera.margin = 1.3;
  showReadout(viewer, addPodium(viewer));
  offerTokenForm(viewer);
  steerCamera(viewer);
  showPanels(viewer);
  showMicrophoneBadge();
  furnishStudio(viewer, speech);
  if (flag("captions") ?? true) showCaptions(viewer, speech);
});
