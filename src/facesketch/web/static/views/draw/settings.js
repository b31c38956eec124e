// What to make of a picture: the controls, and the settings that the address's fields stand for.
import { amend } from "../../core/address.js";
import { server } from "../../core/session.js";
import { choices, select } from "../../parts/controls.js";
import { fields as grid, hint } from "../../parts/layout.js";

const METHODS = {
  guided: "Guided",
  mwf: "Weight field (MWF)",
  mrf: "Multiscale MRF",
  lle: "Locally linear",
  eigen: "Eigentransform",
};
const TARGETS = [["", "Automatic"], ["sketch", "A sketch"], ["photo", "A photo"]];
const SIZES = [["600", "Screen"], ["print", "Print"], ["200", "The papers' 200×250"]];
const FRAMINGS = [["head", "The head"], ["original", "Every face in place"]];
const LAYOUTS = [["result", "The result"], ["split", "Before and after"], ["all", "All methods"]];

export const methodTitle = (method) => METHODS[method] ?? method;

function withDefaults(fields) {
  const { styles, methods } = server();
  const defaults = { to: "", style: styles[0], method: methods[0], size: "600" };
  return { ...defaults, framing: "head", show: "result", ...fields };
}

/** `looksDrawn` is the guess that the picture is a sketch. It counts only until the user chooses. */
export function settingsFrom(fields, looksDrawn) {
  const { to, style, method, size, framing, show } = withDefaults(fields);
  return { to: to || (looksDrawn ? "photo" : "sketch"), style, method, size, framing, show };
}

function guessRemark(chosen, looksDrawn) {
  if (looksDrawn === undefined) return null;
  const [given, other] = looksDrawn ? ["sketch", "photo"] : ["photo", "sketch"];
  if (!chosen) return hint(`This looks like a ${given}, so a ${other} is made.`);
  return chosen === given && hint(`This looks like a ${given} already. Your choice holds.`);
}

export function settingsPanel(fields, looksDrawn) {
  const values = withDefaults(fields);
  const bound = (name) => ({ value: values[name], onchange: (value) => amend({ [name]: value }) });
  const methods = server().methods.map((method) => [method, methodTitle(method)]);
  return [
    choices("Make", TARGETS, bound("to")),
    guessRemark(values.to, looksDrawn),
    grid(
      select("Style", server().styles, bound("style")),
      select("Method", methods, bound("method")),
      select("Size", SIZES, bound("size")),
      select("Framing", FRAMINGS, bound("framing")),
      select("Show", LAYOUTS, bound("show")),
    ),
  ];
}
