// Finding cases, or searches in the log. The address holds the dates and the page.
import { amend, link } from "../../core/address.js";
import { get, withFields } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { Query } from "../../core/task.js";
import { linkButton, textField } from "../../parts/controls.js";
import { card, empty, row, stack, tabs } from "../../parts/layout.js";
import { answer } from "../../parts/status.js";
import { casesTable, logTable } from "./tables.js";

const PAGE = 25;
const LISTS = {
  cases: {
    label: "Cases",
    place: "cases",
    describe: casesTable,
    none: "A search that names a case opens it.",
  },
  log: {
    label: "All searches",
    place: "cases/log",
    describe: logTable,
    none: "Every search is logged here.",
  },
};

export function Finder() {
  const found = new Query(get, { live: true });
  const typed = new Draft("find cases", { text: "", by: "" });

  function words(label, name, placeholder) {
    function onchange(value) {
      typed.set({ [name]: value });
      amend({ skip: null });
    }
    return textField(label, { type: "search", value: typed.values[name], onchange, placeholder });
  }

  function day(label, name, fields) {
    const onchange = (value) => amend({ [name]: value, skip: null });
    return textField(label, { type: "date", min: "2000-01-01", value: fields[name], onchange });
  }

  return ({ list, fields }) => {
    const { place, describe, none } = LISTS[list];
    // While a year is being typed it is 0002, then 0020, which would be refused.
    const usable = (date) => (date >= "2000" && date.length === 10 ? date : null);
    const wanted = { ...typed.values, since: usable(fields.since), until: usable(fields.until) };
    const skip = Number(fields.skip ?? 0);
    const page = (label, from) => linkButton(label, link(place, { ...fields, skip: from || null }));
    const tab = ([name, own]) => ({
      label: own.label,
      href: link(own.place, { ...fields, skip: null }),
      current: name === list,
    });
    const nothing = Object.values(wanted).some(Boolean)
      ? empty("search", "Nothing fits", "Try fewer words, or other dates.")
      : empty("cases", "Nothing here yet", none);
    found.ask(withFields(list, { ...wanted, skip, limit: PAGE + 1 }));
    return stack(
      h("h1", {}, "Cases"),
      tabs("Lists", Object.entries(LISTS).map(tab)),
      h(
        "div",
        { class: "finder", role: "search" },
        words("Name or number", "text", list === "log" ? "A case, a file or a number" : "27/114"),
        words("Operator", "by"),
        day("From", "since", fields),
        day("To", "until", fields),
      ),
      answer(found, "Looking…", (rows) => [
        rows.length ? card(describe(rows.slice(0, PAGE))) : nothing,
        row(
          skip > 0 && page("Newer", Math.max(skip - PAGE, 0)),
          rows.length > PAGE && page("Older", skip + PAGE),
        ),
      ]),
    );
  };
}
