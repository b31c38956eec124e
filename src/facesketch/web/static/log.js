import { get, post } from "./api.js";
import { resultView } from "./candidates.js";
import { Status, button, dialog, empty, fill, h } from "./dom.js";

const PAGE = 25;
const HEADINGS = ["Search", "Time", "Operator", "Case", "Query", "Filters", "Notes"];

export function logView(view) {
  let searches = [];
  const [status, stage] = [new Status(), h("div")];
  const open = ({ number }) => status.run("Opening…", () => post(`searches/${number}/showing`),
    (result) => dialog(result.queries.map((query) => query.name).join(", "), resultView(result)).classList.add("wide"));

  const line = (search) => h("tr", {}, [
    button(search.number, () => open(search), { "aria-label": `Open search ${search.number}` }),
    new Date(search.time).toLocaleString(), search.operator, search.case,
    search.queries.map((query) => query.name).join(", "), search.filters.join("; "),
    [search.edit_of && `Edit of ${search.edit_of}`, search.after_showing && "made after candidates were shown",
      !search.shown && "candidates not shown"].filter(Boolean).join("; "),
  ].map((cell) => h("td", {}, cell)));

  const load = (earlier) => status.run("Loading…", () => get(`searches?limit=${PAGE}${earlier ? `&before=${searches.at(-1).number}` : ""}`), (page) => {
    searches = earlier ? [...searches, ...page] : page;
    fill(stage, searches.length
      ? h("div", { class: "card" }, h("table", {}, h("tr", {}, HEADINGS.map((name) => h("th", {}, name))), searches.map(line)),
        page.length === PAGE && button("Earlier searches", () => load(true)))
      : empty("No searches yet", "Every search is recorded here, with its query, filters and candidates."));
  });
  fill(view, h("h1", {}, "Log"), status.element, stage);
  return () => load(false);
}
