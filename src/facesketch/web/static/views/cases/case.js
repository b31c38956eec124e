// One case. It shows no candidate's face and no review, since a witness or a second reviewer may
// be looking on.
import { link } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count, localTime, shortId } from "../../core/text.js";
import { button, linkButton, textField } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { badge, card, hint, row, spread, table } from "../../parts/layout.js";
import { answer } from "../../parts/status.js";
import { FLAGGED, chanceText } from "../search/result.js";
import { sketchPicture } from "../search/sketch-picture.js";
import { freshTerms } from "../search/terms.js";
import { ReportButton } from "./report.js";
import { reviewLink, searchQuery, signed } from "./requests.js";
import { logTable } from "./tables.js";

function peopleTable(search, people) {
  function cells(person) {
    const { lead, listing, reviews, withheld } = person;
    return [
      h("a", { href: reviewLink(search, person, { shortlist: true }) }, shortId(person.id)),
      `Search ${lead.search}, rank ${lead.rank}`,
      chanceText(lead.chance),
      listing ? listing.operator || "Yes" : "No",
      count(reviews.length + withheld, "review"),
    ];
  }
  return table(["Person", "Found in", "By chance", "Listed by", "Reviews"], people.map(cells));
}

function sketchTile({ number, names, latest }, searches) {
  const last = searches.findLast((entry) => entry.sketch === number);
  return h(
    "li",
    { key: number },
    h(
      "a",
      { class: "tile", href: link(`search/${last.number}`) },
      sketchPicture(number, latest.number, ""),
      h("strong", {}, `Sketch ${number}`),
      hint(names.map(shortId).join(" + "), h("br"), count(latest.number + 1, "version")),
      latest.after_showing && badge(FLAGGED, "caution"),
    ),
  );
}

export function CasePage() {
  const opened = searchQuery();
  const renaming = new Action();
  let name = null; // while it is being changed

  function renameDialog(number) {
    const run = () => renaming.run(
      (options) => call("PUT", signed(`cases/${number}/name`), { name }, options),
      () => (name = null),
    );
    const props = { confirm: { label: "Rename", run }, action: renaming, pending: "Renaming…" };
    return h(
      Dialog,
      { title: "Rename the case", onclose: () => (name = null), ...props },
      textField("Name", { value: name, onchange: (value) => (name = value), autofocus: true }),
    );
  }

  function page(own) {
    const { number, search, shortlist, reviewed_only: others, sketches, searches } = own;
    const people = [...shortlist, ...others];
    const onclick = () => freshTerms().set({ case: own.name });
    return [
      spread(
        h(
          "div",
          {},
          h("h1", {}, own.name),
          hint(`Case #${number}, opened ${localTime(searches[0].time)}`),
        ),
        row(
          linkButton("Add a sketch", link("search"), { icon: "plus", onclick }),
          button("Rename", () => (name = own.name)),
          h(ReportButton, { inCase: number }),
        ),
      ),
      card(
        spread(
          h("h2", {}, "Shortlist"),
          people.length > 0 && linkButton(
            "Review the shortlist",
            reviewLink(search, people[0], { shortlist: true }),
            { look: "primary" },
          ),
        ),
        people.length ? peopleTable(search, people) : hint("Tick candidates in any search."),
      ),
      card(
        h("h2", {}, "Sketches"),
        h("ul", { class: "tiles case-sketches" }, sketches.map((one) => sketchTile(one, searches))),
      ),
      card(
        h("h2", {}, "Searches and sittings"),
        logTable(searches.toReversed(), { withCases: false }),
      ),
      name !== null && renameDialog(number),
    ];
  }

  return ({ number }) => answer(opened.ask(signed(`cases/${number}`)), "Opening the case…", page);
}
