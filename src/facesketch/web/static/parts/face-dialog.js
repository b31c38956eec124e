// A dialog in which the user settles the face of an uploaded picture.
import { h } from "../core/render.js";
import { facesQuery } from "../core/uploads.js";
import { Dialog } from "./dialog.js";
import { onlyEyes } from "./eyes.js";
import { FacePicker } from "./face-picker.js";
import { answer } from "./status.js";

/**
 * `h(FaceDialog, { upload, eyes, title, label, use, action, onclose }, moreControls)`
 * `eyes` are those to start from, and the button called `label` gives the final ones to `use`.
 */
export function FaceDialog(first) {
  const faces = facesQuery();
  let chosen = first.eyes ?? undefined;
  return ({ upload, label, use, children, eyes: _first, ...dialog }) => {
    const seen = faces.ask(upload).current;
    const eyes = chosen === undefined ? seen && onlyEyes(seen) : chosen;
    const onchange = (changed) => (chosen = changed);
    return h(
      Dialog,
      { ...dialog, confirm: { label, run: () => use(eyes), disabled: !eyes } },
      answer(faces, "Looking for faces…", (value) =>
        h(FacePicker, { key: value.upload, seen: value, eyes, onchange })),
      children,
    );
  };
}
