// Browsing and finding people.
import { link } from "../../core/address.js";
import { get, withFields } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { Query } from "../../core/task.js";
import { count, shortId } from "../../core/text.js";
import { button, linkButton, textField } from "../../parts/controls.js";
import { badge, empty, facts, hint, row, spread, stack } from "../../parts/layout.js";
import { portrait } from "../../parts/pictures.js";
import { answer } from "../../parts/status.js";

const DETAILS_ON_A_TILE = 3;

export const personPlace = (person) => `gallery/people/${person.number}`;
export const peopleQuery = () =>
  new Query((asked, options) => get(withFields("people", asked), options), { live: true });

/** A person's latest photo, their ID and their first few details. */
export function personSummary(person) {
  const details = Object.entries(person.details).slice(0, DETAILS_ON_A_TILE);
  return [
    portrait(person.photos.at(-1)?.number),
    h("strong", { title: person.id }, shortId(person.id)),
    person.photos.length > 1 && hint(count(person.photos.length, "photo")),
    person.bookings.some((booking) => booking.held) && badge("Has a held booking", "caution"),
    facts(Object.fromEntries(details)),
  ];
}

function tile(person) {
  const opens = { class: "tile", href: link(personPlace(person)) };
  return h("li", { key: person.number }, h("a", opens, personSummary(person)));
}

export function People() {
  // `starts` has the ID after which each page so far begins. IDs stay out of the address.
  const browsing = new Draft("people", { find: "", starts: [""] });
  const page = peopleQuery();

  function list({ people }) {
    const { find, starts } = browsing.values;
    if (people.length) return h("ul", { class: "tiles" }, people.map(tile));
    if (starts.length > 1) return empty("gallery", "Nobody is left on this page");
    if (find) return empty("search", "Nobody matches", "Try fewer letters.");
    const enrol = linkButton("Enrol photos", link("gallery/enrol"), { look: "primary" });
    return empty("gallery", "Nobody is enrolled yet", enrol);
  }

  return () => {
    const { find, starts } = browsing.values;
    const next = page.ask({ find, after: starts.at(-1) }).current?.next;
    const turn = (changed) => () => browsing.set({ starts: changed });
    return stack(
      spread(
        textField("Find by ID, detail, booking or file", {
          type: "search",
          class: "people-filter",
          value: find,
          onchange: (typed) => browsing.set({ find: typed, starts: [""] }),
        }),
        row(
          button("Previous", turn(starts.slice(0, -1)), { disabled: starts.length === 1 }),
          button("Next", turn([...starts, next]), { disabled: !next }),
        ),
      ),
      answer(page, "Loading…", list),
    );
  };
}
