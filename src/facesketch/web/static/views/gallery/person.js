// One person: their details, bookings, photos and history, and all that can be done to them.
import { amend, link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Query } from "../../core/task.js";
import { capitalised, shortId } from "../../core/text.js";
import { button, linkButton } from "../../parts/controls.js";
import {
  badge, card, empty, facts, fields, hint, row, spread, workbench,
} from "../../parts/layout.js";
import { portrait } from "../../parts/pictures.js";
import { answer, notice } from "../../parts/status.js";
import { EditDialog } from "./editing.js";
import { History } from "./history.js";
import { MoveDialog } from "./moving.js";
import { RemoveDialog } from "./removing.js";

export function PersonPage() {
  const record = new Query(get, { live: true });
  let dialog = null;

  /** A dialog keeps the person as they were when it opened: that is what the user decided on. */
  function opener(label, Dialog, subject, more) {
    const open = () => (dialog = h(Dialog, { ...subject, onclose: () => (dialog = null) }));
    return button(label, open, more);
  }

  function controls(what, subject) {
    const named = (verb) => ({ look: "small", "aria-label": `${verb} ${what}` });
    return row(
      opener("Move…", MoveDialog, subject, named("Move")),
      opener("Remove…", RemoveDialog, subject, named("Remove")),
    );
  }

  function photoTile(person, photo) {
    return h(
      "li",
      { class: "tile", key: photo.number },
      portrait(photo.number, `Photo ${photo.number}`),
      photo.kind !== "face" && badge(`${capitalised(photo.kind)}: not searched`),
      h("span", { class: "hint", title: photo.source }, shortId(photo.source)),
      controls(`photo ${photo.number}`, { person, photo }),
    );
  }

  function bookingCard(person, booking) {
    const photos = [...booking.photos, ...booking.attachments];
    const decide = h("a", { href: link("gallery/held") }, "Decide on it");
    return h(
      "section",
      { class: "card stack", key: booking.number, "aria-label": `Booking ${booking.name}` },
      spread(
        h("h3", {}, `Booking ${booking.name}`),
        controls(`booking ${booking.name}`, { person, booking }),
      ),
      booking.held && notice("caution", `It is held, since ${booking.held}.`, decide),
      h(
        "div",
        { class: "booking" },
        facts(booking.details) || hint("It has no details."),
        h("ul", { class: "tiles" }, photos.map((photo) => photoTile(person, photo))),
      ),
    );
  }

  function summary(person) {
    const marked = (name, value) => [value, " ", name in person.corrections && badge("corrected")];
    const details = Object.entries(person.details).map(([name, one]) => [name, marked(name, one)]);
    return [
      h("div", { class: "person-portrait" }, portrait(person.photos.at(-1)?.number)),
      h("h2", {}, person.id),
      person.earlier_ids.length > 0 && hint(`Earlier IDs: ${person.earlier_ids.join(", ")}`),
      facts(Object.fromEntries(details)) || hint("No details are recorded."),
      fields(
        button("Edit…", () => amend({ edit: 1 }), { look: "primary" }),
        linkButton("Add photos", link("gallery/enrol", { person: person.number })),
        opener("Merge…", MoveDialog, { person }),
        opener("Remove…", RemoveDialog, { person }),
      ),
    ];
  }

  function details(person) {
    return workbench({
      panel: summary(person),
      stage: [
        person.bookings.toReversed().map((booking) => bookingCard(person, booking)),
        card(h("h3", {}, "History"), h(History, { number: person.number })),
      ],
    });
  }

  function gone() {
    const back = linkButton("See everybody", link("gallery/people"));
    return empty("person", "This person is no longer in the gallery", back);
  }

  return ({ path, editing }) => {
    const { value: person, error } = record.ask(path);
    const isGone = error?.status === 404;
    const stopEditing = () => amend({ edit: null });
    return h(
      "div",
      {},
      isGone ? gone() : answer(record, "Loading…", details),
      editing && person && !isGone && h(EditDialog, { person, onclose: stopEditing }),
      dialog,
    );
  };
}
