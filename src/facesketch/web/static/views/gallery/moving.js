// Giving a photo or a booking to another ID, or merging a whole person into another.
import { go } from "../../core/address.js";
import { post } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { textField } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { hint } from "../../parts/layout.js";
import { answer, notice } from "../../parts/status.js";
import { peopleQuery, personPlace, personSummary } from "./people.js";
import { reasonField, signed } from "./signing.js";

const SUGGESTIONS = 8;

/** The words and the request for what is being moved. */
function planFor({ person, booking, photo }) {
  if (photo) {
    return {
      title: `Move photo ${photo.number}`,
      meaning: "The photo goes by itself, without its booking's details.",
      label: "Move",
      request: (to) => ["moves", { photo: photo.number, to }],
    };
  }
  if (booking) {
    const [first] = [...booking.photos, ...booking.attachments];
    const moving = (to) => ["moves", { booking: `#${booking.number}`, to }];
    const accepting = (to) => ["acceptances", { photo: first.number, to }];
    return {
      title: `Move booking ${booking.name}`,
      meaning: "The booking goes with its photos and details.",
      label: "Move",
      request: booking.held && first ? accepting : moving,
    };
  }
  return {
    title: `Merge ${person.id} into another person`,
    meaning: "All the bookings go to that person, and this ID then leads to them.",
    label: "Merge",
    needsPerson: true,
    request: (into) => ["merges", { ids: [person.id], into }],
  };
}

/** `h(MoveDialog, { person, booking, photo, onclose })`. With `stay`, the view stays as it is. */
export function MoveDialog({ person, onclose, stay, ...subject }) {
  const plan = planFor({ person, ...subject });
  const [matches, moving] = [peopleQuery(), new Action()];
  let [typed, reason] = ["", ""];

  function move(target) {
    const [path, body] = plan.request(target.id);
    moving.run(
      (options) => post(path, { ...body, ...signed(reason, person, target) }, options),
      (receiver) => {
        onclose();
        if (!stay) go(personPlace(receiver));
      },
    );
  }

  /** Whom the typed ID names: a person, a new ID, or null if it will not do. */
  function targetOf({ exact }) {
    if (exact) return exact.number === person.number ? null : exact;
    return plan.needsPerson ? null : { id: typed.trim(), revision: null };
  }

  function suggestion(other, target) {
    const props = {
      type: "button",
      class: "tile pickable",
      "aria-pressed": other.id === target?.id,
      onclick: () => (typed = other.id),
    };
    return h("li", { key: other.number }, h("button", props, personSummary(other)));
  }

  function found(page) {
    const target = targetOf(page);
    const others = page.people.filter(({ id }) => id !== person.id && id !== target?.id);
    const listed = target?.revision ? [target, ...others] : others;
    return [
      !page.exact && notice(
        "info",
        plan.needsPerson
          ? "Nobody has just this ID. Pick somebody, or type their whole ID."
          : "Nobody has just this ID, so a new person will be made.",
      ),
      page.exact && !target && notice("info", "That is the ID which they have now."),
      h("ul", { class: "tiles small" }, listed.map((other) => suggestion(other, target))),
    ];
  }

  return () => {
    const find = typed.trim();
    const page = matches.ask(find ? { find, limit: SUGGESTIONS } : null).current;
    const target = page && targetOf(page);
    const confirm = { label: plan.label, run: () => move(target), disabled: !target };
    return h(
      Dialog,
      { title: plan.title, onclose, confirm, action: moving, pending: "Saving…" },
      hint(plan.meaning),
      textField("The other ID, or words to find it", {
        value: typed,
        onchange: (value) => (typed = value),
        autofocus: true,
      }),
      find && answer(matches, "Looking…", found),
      reasonField({ value: reason, onchange: (value) => (reason = value) }),
    );
  };
}
