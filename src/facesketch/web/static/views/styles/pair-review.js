// Checking an artist's pairs: setting eyes, dropping pairs, pairing what is left, and training.
import { call, post, withFields } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count, sentence, shortId } from "../../core/text.js";
import { button, formOf, select, textField } from "../../parts/controls.js";
import { parseEyes } from "../../parts/eyes.js";
import { FaceDialog } from "../../parts/face-dialog.js";
import { card, foldedList, hint, row, spread, stack } from "../../parts/layout.js";
import { notice, status } from "../../parts/status.js";

/** Pairs that cannot be used come first, and then those with a remark. */
const urgency = (pair) => 2 * Math.sign(pair.problems.length) + Boolean(pair.remark);

export function PairReview({ batch }) {
  const naming = new Draft(`style ${batch}`, { name: "" });
  const [starting, changing, aligning] = [new Action(), new Action(), new Action()];
  const picked = { photo: null, sketch: null };
  let started = false; // a job, and so this review is about to make way for its progress
  let fixing = null; // the pair, and which of its two pictures, whose eyes are being set

  const pairPath = `pairing/${batch}/pair`;
  const startJob = (path, body) =>
    starting.run((options) => post(path, body, options), () => (started = true));

  function eyesDialog({ pair, kind }) {
    const onclose = () => (fixing = null);
    function use(text) {
      const { points, page } = parseEyes(text);
      const eyes = { [`${kind}_eyes`]: page ? [...points, page] : points };
      const body = { photo: pair.photo, sketch: pair.sketch, ...eyes };
      aligning.run((options) => post(pairPath, body, options), onclose);
    }
    const words = { title: pair[kind], label: "Use these eyes", pending: "Aligning…" };
    const [upload, eyes] = [pair[`${kind}_upload`], pair[`${kind}_eyes`]?.flat().join()];
    return h(FaceDialog, { ...words, upload, eyes, use, onclose, action: aligning });
  }

  function thumbnail(pair, kind) {
    const src = pair[`${kind}_thumbnail`];
    const props = {
      type: "button",
      class: "thumbnail",
      "aria-label": `Set the eyes of the ${kind} ${pair[kind]}`,
      onclick: () => (fixing = { pair, kind }),
    };
    const shown = src
      ? h("img", { class: "portrait", src, alt: "" })
      : h("span", { class: "portrait placeholder" }, "Set the eyes");
    return h("button", props, shown);
  }

  function tile(pair) {
    const { photo, sketch } = pair;
    const drop = () => changing.run((options) =>
      call("DELETE", withFields(pairPath, { photo }), null, options));
    const dropping = { look: "small", action: changing, "aria-label": `Drop ${photo}` };
    return h(
      "li",
      { class: "tile", key: photo },
      h("div", { class: "pair" }, thumbnail(pair, "photo"), thumbnail(pair, "sketch")),
      spread(hint(shortId(photo), h("br"), shortId(sketch)), button("Drop", drop, dropping)),
      pair.problems.map((line) => notice("error", line)),
      pair.remark && notice("caution", sentence(pair.remark)),
    );
  }

  function leftovers({ pairs, photos, sketches }) {
    function unpaired(kind, names) {
      const paired = new Set(pairs.map((pair) => pair[kind]));
      return names.filter((name) => !paired.has(name));
    }
    const left = { photo: unpaired("photo", photos), sketch: unpaired("sketch", sketches) };
    const current = (kind) => (left[kind].includes(picked[kind]) ? picked[kind] : left[kind][0]);
    const chooser = (kind) => select(`Unpaired ${kind}`, left[kind], {
      value: current(kind),
      onchange: (name) => (picked[kind] = name),
    });
    const chosen = { photo: current("photo"), sketch: current("sketch") };
    const pair = () => changing.run((options) => post(pairPath, chosen, options));
    const named = (kind) => left[kind].map((name) => `The ${kind} ${name}`);
    return [
      foldedList("Not paired", [...named("photo"), ...named("sketch")], { open: true }),
      chosen.photo && chosen.sketch && row(
        chooser("photo"),
        chooser("sketch"),
        button("Pair these", pair, { action: changing }),
      ),
    ];
  }

  function swappedWarning({ swapped }) {
    const swap = () => startJob(`pairing/${batch}?swapped=${!swapped}`);
    return notice(
      "error",
      "The photos look like sketches, and the sketches like photos.",
      button("Swap them", swap, { look: "small", action: starting, disabled: started }),
    );
  }

  function trainingForm(review) {
    const usable = review.pairs.filter((pair) => !pair.problems.length).length;
    const disabled = started || !usable || review.look_swapped || changing.pending;
    const train = () => startJob("styles", { batch, ...naming.values });
    return formOf(
      train,
      { class: "row spread" },
      h("h2", {}, count(usable, "usable pair")),
      row(
        textField("Name of the style", { ...naming.bind("name"), required: true }),
        button("Train", null, { look: "primary", action: starting, disabled }),
      ),
    );
  }

  return ({ review }) => stack(
    card(
      trainingForm(review),
      status(starting, "Starting…"),
      review.look_swapped && swappedWarning(review),
      leftovers(review),
      foldedList("What the pairing reported", review.problems),
      foldedList("Files passed over", review.passed_over),
      status(changing, "Saving…"),
    ),
    hint("Each face should sit level, with its eyes in the middle. Open one to set its eyes."),
    h(
      "ul",
      { class: "tiles pairs" },
      review.pairs.toSorted((one, other) => urgency(other) - urgency(one)).map(tile),
    ),
    fixing && eyesDialog(fixing),
  );
}
