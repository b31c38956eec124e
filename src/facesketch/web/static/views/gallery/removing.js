// Erasing a person, a booking or a photo, with whatever else the user recognises as theirs.
import { amend, go } from "../../core/address.js";
import { post } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action, Query } from "../../core/task.js";
import { count, shortId } from "../../core/text.js";
import { checkbox } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { portrait } from "../../parts/pictures.js";
import { answer, notice } from "../../parts/status.js";
import { reasonField, signed } from "./signing.js";

const picturesOf = (booking) => [...booking.photos, ...booking.attachments];

/** The words and the request for what is being erased. */
function planFor({ person, booking, photo }) {
  if (photo) {
    return {
      title: `Remove photo ${photo.number} of ${person.id}`,
      meaning: "This erases the photo. Its booking's details stay.",
      targets: { photos: [photo.number] },
      pictures: [photo],
    };
  }
  if (booking) {
    const endsPerson = person.bookings.length === 1;
    return {
      title: `Remove booking ${booking.name} of ${person.id}`,
      meaning: endsPerson
        ? "This is their only booking, so it erases the person too."
        : "This erases the booking with its photos and details.",
      targets: { bookings: [`#${booking.number}`] },
      pictures: picturesOf(booking),
      endsPerson,
    };
  }
  return {
    title: `Remove ${person.id}`,
    meaning: `This erases their ${count(person.bookings.length, "booking")}, with all photos and `
      + "details, and their places in earlier searches.",
    targets: {},
    pictures: person.bookings.flatMap(picturesOf),
    endsPerson: true,
  };
}

/** `h(RemoveDialog, { person, booking, photo, onclose })` */
export function RemoveDialog({ person, onclose, ...subject }) {
  const plan = planFor({ person, ...subject });
  const targets = { ids: [person.id], ...plan.targets };
  const rehearsal = new Query((body, options) => post("removals", body, options));
  const erasing = new Action();
  const ticked = new Set();
  let reason = "";

  function erase() {
    const numbers = (kind) => [...ticked].map((one) => one[kind]).filter(Boolean);
    const related = { related_photos: numbers("photo"), queries: numbers("search") };
    const body = { ...targets, ...related, ...signed(reason, person) };
    erasing.run(
      (options) => post("removals", body, options),
      ({ receipt }) => {
        onclose();
        if (plan.endsPerson) go("gallery/people", { erased: receipt.number }, { replace: true });
        else amend({ erased: receipt.number });
      },
    );
  }

  function relatedTile(one) {
    const what = one.photo
      ? `Photo ${one.photo}, under ${shortId(one.id)}`
      : `The query of search ${one.search}`;
    const onchange = (value) => (value ? ticked.add(one) : ticked.delete(one));
    return h(
      "li",
      { class: "tile" },
      one.photo && portrait(one.photo),
      checkbox(`${what}: ${one.why}`, { value: ticked.has(one), onchange }),
    );
  }

  const relatedList = ({ related }) => related.length > 0 && [
    h("h3", {}, "These may be theirs too. Tick those to erase as well."),
    h("ul", { class: "tiles" }, related.map(relatedTile)),
  ];

  return () => {
    const disabled = !rehearsal.ask({ ...targets, dry_run: true }).current;
    const confirm = { label: "Erase for good", look: "danger", run: erase, disabled };
    const thumbnail = ({ number }) => h("li", {}, portrait(number, `Photo ${number}`));
    return h(
      Dialog,
      { title: plan.title, onclose, confirm, action: erasing, pending: "Erasing…" },
      notice("caution", `${plan.meaning} It cannot be undone.`),
      h("ul", { class: "tiles small" }, plan.pictures.map(thumbnail)),
      answer(rehearsal, "Looking for what else may be theirs…", relatedList),
      reasonField({ value: reason, onchange: (value) => (reason = value) }),
    );
  };
}
