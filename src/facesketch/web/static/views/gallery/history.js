// What was done to the gallery, or to one person.
import { link } from "../../core/address.js";
import { get, withFields } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Query } from "../../core/task.js";
import { capitalised, count, localTime, shortId } from "../../core/text.js";
import { button, linkButton } from "../../parts/controls.js";
import { hint, row, table } from "../../parts/layout.js";
import { answer } from "../../parts/status.js";

const PAGE = 25;
const HEADINGS = ["Entry", "Time", "Operator", "What", "Person", "Reason"];
const OTHER_PERSON = { renamed: "was", merged: "took in" };
const SINGULARS = { people: "person", bookings: "booking", photos: "photo", queries: "query" };

function whatHappened({ action, booking, photo, changes, counts }) {
  const erased = Object.entries(counts).filter(([, number]) => number);
  const parts = [
    booking && `booking ${booking}`,
    photo && `photo ${photo}`,
    ...Object.entries(changes).map(([name, value]) => `${name} = ${value || "(none)"}`),
    ...erased.map(([kind, number]) => count(number, SINGULARS[kind] ?? kind, kind)),
  ].filter(Boolean);
  return [h("strong", {}, capitalised(action)), " ", parts.join(", ")];
}

function cells(event) {
  const { id, other_id: other, action } = event;
  const whom = id && [shortId(id), other && ` (${OTHER_PERSON[action] ?? "from"} ${other})`];
  const { number, time, operator, reason } = event;
  return [number, localTime(time), operator, whatHappened(event), whom, reason];
}

/** `h(History, { number })` for one person, or `h(History, { before })` for the whole gallery. */
export function History() {
  const events = new Query((asked, options) => get(withFields("history", asked), options), {
    live: true,
  });
  let ownBefore = null; // a person's page is about the person, so its address has no place for this

  function turn(label, before, isOwn) {
    if (isOwn) return button(label, () => (ownBefore = before));
    return linkButton(label, link("gallery/history", { before }));
  }

  return ({ number, before = ownBefore }) => {
    events.ask({ number, before, limit: PAGE + 1 });
    return answer(events, "Loading…", (found) => h(
      "div",
      { class: ["stack history", !number && "card"] },
      found.length ? table(HEADINGS, found.slice(0, PAGE).map(cells)) : hint("Nothing yet."),
      (before || found.length > PAGE) && row(
        before && turn("The newest", null, number),
        found.length > PAGE && turn("Earlier", found[PAGE - 1].number, number),
      ),
    ));
  };
}
