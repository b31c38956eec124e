// Checking an artist's pairs: setting eyes, dropping pairs, pairing what is left, and training.
import { call, post } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count, shortId } from "../../core/text.js";
import { button, formOf, select, textField } from "../../parts/controls.js";
import { FaceDialog } from "../../parts/face-dialog.js";
import { card, foldedList, hint, row, spread, stack } from "../../parts/layout.js";
import { notice, status } from "../../parts/status.js";

/** Pairs that cannot be used come first, and then those with a remark. */
const urgency = (pair) => 2 * Math.sign(pair.problems.length) + Boolean(pair.remark);

export function PairReview({ batch }) {
  const naming = new Draft(`style ${batch}`, { name: "" });
  const [starting, changing, aligning] = [new Action(), new Action(), new Action()];
  const picked = { photo: null, sketch: null };
  let fixing = null; // the pair, and its side, whose eyes are being set

  const putPair = (body) => (options) => call("PUT", `pairing/${batch}/pairs`, body, options);

  function eyesDialog({ pair, side }) {
    const onclose = () => (fixing = null);
    const both = { photo: pair.photo.upload, sketch: pair.sketch.upload };
    const use = (eyes) =>
      aligning.run(putPair({ ...both, eyes: { [side.upload]: eyes } }), onclose);
    const words = { title: side.name, label: "Use these eyes", pending: "Aligning…" };
    const { upload, eyes } = side;
    return h(FaceDialog, { ...words, upload, eyes, use, onclose, action: aligning });
  }

  function thumbnail(pair, kind) {
    const side = pair[kind];
    const props = {
      type: "button",
      class: "thumbnail",
      "aria-label": `Set the eyes of the ${kind} ${side.name}`,
      onclick: () => (fixing = { pair, side }),
    };
    const shown = side.thumbnail
      ? h("img", { class: "portrait", src: side.thumbnail, alt: "" })
      : h("span", { class: "portrait placeholder" }, "Set the eyes");
    return h("button", props, shown);
  }

  function tile(pair) {
    const { photo, sketch } = pair;
    const drop = () => changing.run((options) =>
      call("DELETE", `pairing/${batch}/pairs/${photo.upload}`, null, options));
    const names = hint(shortId(photo.name), h("br"), shortId(sketch.name));
    const dropping = { look: "small", action: changing, "aria-label": `Drop ${photo.name}` };
    return h(
      "li",
      { class: "tile", key: photo.upload },
      h("div", { class: "pair" }, thumbnail(pair, "photo"), thumbnail(pair, "sketch")),
      spread(names, button("Drop", drop, dropping)),
      pair.problems.map((line) => notice("error", line)),
      pair.remark && notice("caution", pair.remark),
    );
  }

  function leftovers({ unpaired_photos: photos, unpaired_sketches: sketches }) {
    const current = (kind, files) =>
      (files.find((file) => file.upload === picked[kind]) ?? files[0]).upload;
    const chooser = (kind, files) => select(
      `Unpaired ${kind}`,
      files.map((file) => [file.upload, file.name]),
      { value: current(kind, files), onchange: (upload) => (picked[kind] = upload) },
    );
    const pair = () => changing.run(
      putPair({ photo: current("photo", photos), sketch: current("sketch", sketches) }),
    );
    const named = (kind, files) => files.map((file) => `The ${kind} ${file.name}`);
    const names = [...named("photo", photos), ...named("sketch", sketches)];
    return [
      foldedList("Not paired", names, { open: true }),
      photos.length > 0 && sketches.length > 0 && row(
        chooser("photo", photos),
        chooser("sketch", sketches),
        button("Pair these", pair, { action: changing }),
      ),
    ];
  }

  function swappedWarning({ swapped }) {
    const path = `pairing/${batch}?swapped=${!swapped}`;
    const swap = () => starting.run((options) => post(path, null, options));
    return notice(
      "error",
      "The photos look like sketches, and the sketches like photos.",
      button("Swap them", swap, { look: "small", action: starting }),
    );
  }

  function trainingForm(review) {
    const usable = review.pairs.filter((pair) => !pair.problems.length).length;
    const disabled = !usable || review.look_swapped || changing.pending;
    const train = () => starting.run((sent) => post("styles", { batch, ...naming.values }, sent));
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
