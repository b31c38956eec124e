// Deciding on the bookings that contradict the person whom they came for.
import { link } from "../../core/address.js";
import { post } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count, shortId } from "../../core/text.js";
import { button } from "../../parts/controls.js";
import { empty, facts, hint, row } from "../../parts/layout.js";
import { portrait } from "../../parts/pictures.js";
import { answer, status } from "../../parts/status.js";
import { MoveDialog } from "./moving.js";
import { personPlace } from "./people.js";
import { RemoveDialog } from "./removing.js";
import { reasonField, signed } from "./signing.js";

const SHOWN_AT_ONCE = 12;

/** From the answer of /api/held, each held booking as `{ person, booking }`. */
export function heldBookings(people) {
  return people.flatMap((person) =>
    person.bookings.filter((booking) => booking.held).map((booking) => ({ person, booking })));
}

function side(title, photo, details) {
  const words = h("div", { class: "stack tight" }, h("h3", {}, title), facts(details));
  return h("div", { class: "held-side" }, portrait(photo?.number), words);
}

function HeldBooking() {
  const accepting = new Action();
  let [dialog, reason, accepted] = [null, "", false];
  const onclose = () => (dialog = null);

  return ({ person, booking }) => {
    const [photo] = [...booking.photos, ...booking.attachments];
    const accept = () => accepting.run(
      (sent) => post("acceptances", { photo: photo.number, ...signed(reason, person) }, sent),
      () => (accepted = true),
    );
    const disabled = accepted || !photo;
    const open = (Dialog) => () => (dialog = h(Dialog, { person, booking, onclose, stay: true }));
    const source = shortId(photo?.source ?? booking.name);
    const personLink = h("a", { href: link(personPlace(person)) }, shortId(person.id));
    return h(
      "section",
      { class: "card stack", "aria-label": `Held booking ${booking.name}` },
      h("p", {}, h("strong", {}, source), ` is held, since ${booking.held}.`),
      h(
        "div",
        { class: "held-sides" },
        side(`The new booking, ${booking.name}`, photo, booking.details),
        side(["Already under ", personLink], person.photos.at(-1), person.details),
      ),
      row(
        reasonField({ value: reason, onchange: (value) => (reason = value) }),
        button("It is the same person", accept, { action: accepting, disabled }),
        button("It is somebody else…", open(MoveDialog)),
        button("Remove it…", open(RemoveDialog)),
      ),
      status(accepting, "Saving…"),
      dialog,
    );
  };
}

export function heldList(query) {
  return answer(query, "Loading…", (people) => {
    const waiting = heldBookings(people);
    if (!waiting.length) {
      const meaning = "A new photo waits here if it contradicts the person whom it would join.";
      return empty("check", "Nothing is held", meaning);
    }
    return [
      hint(`${count(waiting.length, "booking")} held. None is searched until you decide.`),
      waiting.slice(0, SHOWN_AT_ONCE).map((one) =>
        h(HeldBooking, { key: one.booking.number, ...one })),
      waiting.length > SHOWN_AT_ONCE && hint("More appear as you decide on these."),
    ];
  });
}
