// Search: #search is a new query, #search/12 a logged one, and #search/12/refine a sitting.
import { h } from "../../core/render.js";
import { Refine } from "../refine/view.js";
import { FreshQuery } from "./fresh.js";
import { LoggedSearch } from "./logged.js";

export function SearchView() {
  return ({ path: [given, part], fields }) => {
    const number = Number(given);
    if (!number) return h(FreshQuery, { fields });
    return h(part === "refine" ? Refine : LoggedSearch, { key: number, number, fields });
  };
}
