// What to make of a picture: the controls, and the settings that the address's fields stand for.
import { amend } from "../../core/address.js";
import { h } from "../../core/render.js";
import { server } from "../../core/session.js";
import { capitalised } from "../../core/text.js";
import { checkbox, choices, select } from "../../parts/controls.js";
import { fields as grid, hint } from "../../parts/layout.js";

const METHODS = {
  guided: "Guided",
  mwf: "Weight fields",
  mrf: "Multiscale MRF",
  lle: "Locally linear",
  eigen: "Eigentransform",
};
const TARGETS = [["", "Automatic"], ["sketch", "A sketch"], ["photo", "A photo"]];
const SIZES = [["", "Screen"], ["print", "Print"], ["200", "Thumbnail"]];
const MARGINS = [["", "Automatic"], ...[0, 5, 10, 20, 30].map((mm) => [mm, `${mm} mm`])];
const FRAMINGS = [["head", "The head"], ["original", "All in place"]];
const SHOWS = [["result", "The result"], ["split", "Before/after"], ["methods", "All methods"]];
const ALL_LOOKS = ["looks", "All looks"];

export const methodTitle = (method) => METHODS[method] ?? method;

/** `looksDrawn` is the guess that the picture is a sketch. It counts until the user chooses. */
function valuesFrom(fields, looksDrawn) {
  const { styles, methods, looks } = server();
  const defaults = { style: styles[0], method: methods[0], look: looks[0], framing: "head" };
  const values = { ...defaults, show: "result", ...fields };
  values.to = fields.to || (looksDrawn ? "photo" : "sketch");
  if (values.to === "photo" && values.show === "looks") values.show = "result";
  return values;
}

const isPaper = (size) => server().papers.includes(size);

/** How to `show` the result, and the `settings` of /api/draw that apply to what is being made. */
export function settingsFrom(fields, looksDrawn) {
  const values = valuesFrom(fields, looksDrawn);
  const { to, style, method, framing, size, margin, look, transparent, mask, skin, hair } = values;
  const sheet = isPaper(size) ? { paper: size, margin } : { size };
  const own = to === "sketch" ? { look, transparent, mask } : { skin, hair };
  return { show: values.show, settings: { to, style, method, framing, ...sheet, ...own } };
}

function guessRemark(chosen, looksDrawn) {
  if (looksDrawn === undefined) return null;
  const [given, other] = looksDrawn ? ["sketch", "photo"] : ["photo", "sketch"];
  if (!chosen) return hint(`This looks like a ${given}, so a ${other} is made.`);
  return chosen === given && hint(`This looks like a ${given} already. Your choice holds.`);
}

/** Each of `colours` is its value, its name and its CSS colour. None is chosen at first. */
function swatches(title, colours, bound) {
  const swatch = (name, colour) => [
    h("i", { title: name, "aria-hidden": true, style: { background: colour } }, !colour && "?"),
    h("span", { class: "unseen" }, name),
  ];
  const all = [["", "Not known"], ...colours];
  const options = all.map(([value, name, colour]) => [value, swatch(name, colour)]);
  const chosen = all.find(([value]) => String(value) === (bound.value ?? ""))?.[1] ?? "";
  const label = `${title}: ${chosen.toLowerCase()}`;
  return choices(label, options, { ...bound, name: title, look: "swatches" });
}

function witnessColours(bound) {
  const { skin_tones: tones, hair_colours: hair } = server();
  const hairName = (name) => capitalised(name.replace("-", " "));
  const skins = tones.map((colour, index) => [index + 1, `Tone ${index + 1}`, colour]);
  const hairs = Object.entries(hair).map(([name, colour]) => [name, hairName(name), colour]);
  return [swatches("Skin", skins, bound("skin")), swatches("Hair", hairs, bound("hair"))];
}

/** `maskControl` is shown when a sketch is being made. */
export function settingsPanel(fields, looksDrawn, maskControl) {
  const values = valuesFrom(fields, looksDrawn);
  const bound = (name) => ({ value: values[name], onchange: (value) => amend({ [name]: value }) });
  const { styles, methods, looks, papers } = server();
  const isSketch = values.to === "sketch";
  // A style that has gone stays in the list, so that the list and the error agree.
  const styleNames = [...new Set([...styles, values.style])];
  return [
    h(
      "div",
      { class: "stack tight" },
      choices("Make", TARGETS, { ...bound("to"), value: fields.to }),
      guessRemark(fields.to, looksDrawn),
    ),
    isSketch
      ? choices("Look", looks.map((look) => [look, capitalised(look)]), bound("look"))
      : witnessColours(bound),
    grid(
      select("Size", [...SIZES, ...papers.map((name) => [name, `${name} paper`])], bound("size")),
      select("Margin", MARGINS, { ...bound("margin"), disabled: !isPaper(values.size) }),
      select("Framing", FRAMINGS, bound("framing")),
      select("Show", isSketch ? [...SHOWS, ALL_LOOKS] : SHOWS, bound("show")),
      select("Style", styleNames, bound("style")),
      select("Method", methods.map((method) => [method, methodTitle(method)]), bound("method")),
    ),
    isSketch && h(
      "div",
      { class: "stack tight" },
      checkbox("No paper: a transparent background", {
        value: values.transparent,
        onchange: (ticked) => amend({ transparent: ticked || null }),
      }),
      maskControl,
    ),
  ];
}
