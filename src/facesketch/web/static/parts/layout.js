// The shapes that views are made of.
import { h } from "../core/render.js";
import { save } from "../core/saving.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

const LONGEST_LIST = 500;

export const row = (...children) => h("div", { class: "row" }, children);
export const spread = (...children) => h("div", { class: "row spread" }, children);
export const stack = (...children) => h("div", { class: "stack" }, children);
export const card = (...children) => h("div", { class: "card stack" }, children);
export const fields = (...children) => h("div", { class: "fields" }, children);
export const hint = (...children) => h("p", { class: "hint" }, children);
export const badge = (text, kind) => h("span", { class: ["badge", kind] }, text);

/** Controls beside what they make. On a narrow screen, `stageFirst` puts that above them. */
export function workbench({ panel, stage, stageFirst = false }) {
  return h(
    "div",
    { class: ["workbench", stageFirst && "stage-first"] },
    h("div", { class: "panel card stack" }, panel),
    h("div", { class: "stage stack" }, stage),
  );
}

/** What stands where there is nothing to show yet. */
export function empty(symbol, title, ...more) {
  const lines = more.map((line) => (typeof line === "string" ? h("p", {}, line) : line));
  return h("div", { class: "empty" }, icon(symbol), h("h2", {}, title), lines);
}

/** Links to the parts of a view. Each is `{ label, href, current }`. */
export function tabs(name, links) {
  const tab = ({ label, href, current }) =>
    h("a", { href, "aria-current": current ? "page" : null }, label);
  return h("nav", { class: "tabs", "aria-label": name }, links.map(tab));
}

/** Names with their values, from an object. */
export function facts(values) {
  const entry = ([name, value]) => [h("dt", {}, name), h("dd", {}, value)];
  const entries = Object.entries(values);
  return entries.length > 0 && h("dl", { class: "facts" }, entries.map(entry));
}

/** Rows of cells under `headings`. On a narrow screen each row becomes a block. */
export function table(headings, rows) {
  const cell = (content, column) => h("td", { "data-heading": headings[column] }, content);
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, headings.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map(cell)))),
  );
}

/** A list that folds away. `describe` and `asText` give an item for the page and for a file. */
export function foldedList(title, items, options = {}) {
  const { open = false, describe = String, asText = String } = options;
  const saveAll = () => save(new Blob([items.map(asText).join("\n")]), `${title}.txt`);
  const shown = items.slice(0, LONGEST_LIST).map((item) => h("li", {}, describe(item)));
  return items.length > 0 && h(
    "details",
    { open },
    h("summary", {}, `${title} (${items.length.toLocaleString()})`),
    h("ul", { class: "lines", tabindex: 0, "aria-label": title }, shown),
    items.length > shown.length && button("Save the whole list", saveAll, { look: "small" }),
  );
}
