// Cases: #cases and #cases/log are the two lists, and #cases/5 is one case.
import { h } from "../../core/render.js";
import { CasePage } from "./case.js";
import { Finder } from "./finder.js";

export function CasesView() {
  return ({ path: [part], fields }) => {
    const number = Number(part);
    if (number) return h(CasePage, { key: number, number });
    const list = part === "log" ? "log" : "cases";
    return h(Finder, { key: list, list, fields });
  };
}
