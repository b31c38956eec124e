// Review: an examiner steps through candidates beside the sketch, and records what they conclude.
//
// The address is #review/12 with the number of a search. It holds the `person`'s number, and with
// `shortlist` the steps go through the case's shortlist and not through that search's candidates.
import { link } from "../../core/address.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { operator, server, setOperator } from "../../core/session.js";
import { shortId } from "../../core/text.js";
import { button, formOf, linkButton, textField } from "../../parts/controls.js";
import { card, empty, facts, hint, row, spread, stack } from "../../parts/layout.js";
import { answer } from "../../parts/status.js";
import { reviewLink, searchQuery, signed } from "../cases/requests.js";
import { ShortlistTick, chanceText } from "../search/result.js";
import { Comparison } from "./comparison.js";
import { ReviewForm } from "./form.js";

export function ReviewView(_, onLeave) {
  const logged = searchQuery();
  // Two reviewers may share a computer, so each visit starts by asking who this is.
  const signing = new Draft("reviewer", { name: null });
  let typed = operator() ?? "";
  onLeave(() => signing.clear());
  const reviewer = () => (signing.values.name === operator() ? operator() : null);

  function signIn() {
    function confirm() {
      setOperator(typed.trim() || server().login);
      signing.set({ name: operator() });
    }
    const name = {
      value: typed,
      onchange: (value) => (typed = value),
      placeholder: server().login,
    };
    return formOf(
      confirm,
      { class: "stack tight" },
      textField("Who is reviewing?", name),
      row(button("Start reviewing", null, { look: "primary" })),
      hint("Other people's reviews stay hidden until you have recorded your own."),
    );
  }

  function reviewing(search, person, asShortlisted) {
    const name = reviewer();
    if (!name) return signIn();
    function change() {
      signing.clear();
      typed = "";
    }
    const props = { search: search.number, person, reviewer: name, asShortlisted };
    return [
      spread(
        h("h3", {}, `Review by ${name}`),
        button("Change reviewer", change, { look: "small quiet" }),
      ),
      // Until the answer for this reviewer has come, the one at hand is somebody else's.
      !logged.stale && h(ReviewForm, { key: `${person.number} ${name}`, ...props }),
    ];
  }

  function details(search, person) {
    const { lead } = person;
    return card(
      spread(
        h("h2", {}, h("a", { href: link(`gallery/people/${person.number}`) }, shortId(person.id))),
        h(ShortlistTick, { key: person.number, search: search.number, person }),
      ),
      facts({
        Found: `Search ${lead.search}, rank ${lead.rank}`,
        Score: `${lead.score.toFixed(3)}; by chance ${chanceText(lead.chance)}`,
        ...person.details,
      }),
    );
  }

  function page(search, fields) {
    const shortlist = Boolean(fields.shortlist);
    const people = shortlist ? [...search.shortlist, ...search.reviewed_only] : search.people;
    const wanted = Number(fields.person ?? people[0]?.number);
    const place = people.findIndex(({ number }) => number === wanted);
    const person = people[place];
    const href = (to) => to && reviewLink(search.number, to, { shortlist });
    const step = (label, symbol, to) => linkButton(label, href(to), {
      icon: symbol,
      role: "link",
      "aria-disabled": to ? null : true,
    });
    const [from, address] = shortlist && search.case_number
      ? [`the case ${search.case}`, link(`cases/${search.case_number}`)]
      : [`search ${search.number}`, link(`search/${search.number}`, { show: 1 })];
    const back = h("a", { href: address }, `Back to ${from}`);
    const title = `${shortlist ? "Person" : "Candidate"} ${place + 1} of ${people.length}`;
    const queries = person?.lead.sketch === search.sketch ? search.queries.length : 1;
    return [
      spread(
        h("div", {}, h("h1", {}, person ? title : "Review"), back),
        row(step("Previous", "left", people[place - 1]), step("Next", "right", people[place + 1])),
      ),
      person
        ? h(
          "div",
          { class: "review" },
          h(Comparison, { person, queries }),
          stack(details(search, person), card(reviewing(search, person, shortlist))),
        )
        : empty("person", "This person is not in the list", "They may have been removed."),
    ];
  }

  return ({ path: [number], fields }) => answer(
    logged.ask(signed(`searches/${Number(number)}`)),
    "Opening the candidates…",
    (search) => page(search, fields),
  );
}
