// Knowing when what the server holds may have changed, so that nothing on show stays out of date.
import { redraw } from "./render.js";

const otherTabs = new BroadcastChannel("changes");
let changes = 0;

/** A number that rises whenever live queries should ask again. */
export const changeCount = () => changes;

function notice() {
  changes += 1;
  redraw();
}

/** Tell this tab and the others that something was changed. Actions do this by themselves. */
export function announceChange() {
  notice();
  otherTabs.postMessage(null);
}

otherTabs.addEventListener("message", notice);
// The command line, or another browser, may have been at work meanwhile.
addEventListener("focus", notice);
