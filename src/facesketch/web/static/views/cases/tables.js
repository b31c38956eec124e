// Lists of cases and of logged searches. Neither shows a candidate.
import { link } from "../../core/address.js";
import { h } from "../../core/render.js";
import { count, localTime, shortId } from "../../core/text.js";
import { badge, table } from "../../parts/layout.js";
import { FLAGGED, caseLink } from "../search/result.js";
import { regionName } from "../search/terms.js";

export function casesTable(cases) {
  const cells = (one) => [
    h("a", { href: link(`cases/${one.number}`) }, one.name),
    `#${one.number}`,
    localTime(one.latest),
    one.operators.join(", "),
    `${count(one.sketches, "sketch", "sketches")}, ${count(one.searches, "search", "searches")}`,
    count(one.shortlisted, "person", "people"),
  ];
  return table(["Case", "Number", "Latest", "Operators", "Holds", "Shortlist"], cases.map(cells));
}

export function logTable(entries, { withCases = true } = {}) {
  function cells(entry) {
    const { number, sitting, names, version, edits, filters, hidden } = entry;
    const more = sitting ? `, ${count(edits, "edit")}` : version > 0 && `, version ${version}`;
    return [
      h(
        "a",
        { class: "entry", href: link(`search/${number}`) },
        `${sitting ? "Sitting" : "Search"} ${number}`,
      ),
      localTime(entry.time),
      entry.operator,
      ...(withCases ? [caseLink(entry)] : []),
      [
        h("div", {}, names.map(shortId).join(" + "), more),
        entry.after_showing && badge(FLAGGED, "caution"),
      ],
      [...filters, ...hidden.map((region) => `without ${regionName(region)}`)].join("; "),
      entry.shown ? "Shown" : "Not shown",
    ];
  }
  const cases = withCases ? ["Case"] : [];
  const headings = ["Entry", "Time", "Operator", ...cases, "Query", "Filters", "Faces"];
  return table(headings, entries.map(cells));
}
