/** Says over the picture that the microphone is on, whichever tab shows. A click turns it off. */

import { byId, make } from "../dom";
import { microphone } from "./microphone";

export function showMicrophoneBadge(): void {
  const badge = make("button", { id: "microphone-badge", type: "button", hidden: true });
  badge.title = "Turn the microphone off";
  badge.onclick = () => microphone.stop();
  byId("stage").append(badge);
  microphone.on("change", () => {
    badge.hidden = microphone.state === "off";
    badge.textContent = microphone.state === "live" ? "Microphone on" : "Microphone connecting…";
  });
}
