// One style: a look at it, drawing with it, renaming it and deleting it.
import { go, lastFieldsIn, link } from "../../core/address.js";
import { call, get, withFields } from "../../core/api.js";
import { h } from "../../core/render.js";
import { server } from "../../core/session.js";
import { Action, Query } from "../../core/task.js";
import { button, linkButton, textField } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { card, empty, hint, row, spread } from "../../parts/layout.js";
import { BlobImage } from "../../parts/pictures.js";
import { answer, notice } from "../../parts/status.js";

function RenameDialog({ name, onclose }) {
  const renaming = new Action();
  let to = name;
  const run = () => renaming.run(
    (options) => call("PATCH", "styles", { name, to }, options),
    (renamed) => go("styles", renamed, { replace: true }),
  );
  return () => {
    const confirm = { label: "Rename", run, disabled: !to.trim() || to === name };
    return h(
      Dialog,
      { title: `Rename ${name}`, onclose, confirm, action: renaming, pending: "Renaming…" },
      textField("New name", { value: to, onchange: (value) => (to = value), autofocus: true }),
    );
  };
}

function DeleteDialog({ name, onclose }) {
  const deleting = new Action();
  const run = () => deleting.run(
    (options) => call("DELETE", withFields("styles", { name }), null, options),
    () => go("styles", {}, { replace: true }),
  );
  const confirm = { label: "Delete for good", look: "danger", run };
  return () => h(
    Dialog,
    { title: `Delete ${name}`, onclose, confirm, action: deleting, pending: "Deleting…" },
    notice("caution", "This deletes the style's file. It cannot be undone."),
  );
}

export function StyleCard({ name }) {
  const preview = new Query((asked, options) => get(withFields("styles/preview", asked), options));
  let dialog = null;
  const open = (kind) => () => (dialog = h(kind, { name, onclose: () => (dialog = null) }));

  const sample = (blob) => [
    h(BlobImage, { blob, class: "style-preview", alt: `A preview of the style ${name}` }),
    hint("One of its pairs, beside what it draws of that pair from the others alone."),
  ];

  return () => {
    const [builtIn, ...own] = server().styles;
    if (name !== builtIn && !own.includes(name)) return empty("styles", "There is no such style");
    const drawing = link("draw", { ...lastFieldsIn("draw"), style: name });
    return card(
      spread(
        h("h2", {}, name),
        row(
          linkButton("Draw with it", drawing, { look: "primary", icon: "draw" }),
          name !== builtIn && button("Rename…", open(RenameDialog)),
          name !== builtIn && button("Delete…", open(DeleteDialog)),
        ),
      ),
      answer(preview.ask({ name }), "Drawing a preview…", sample),
      dialog,
    );
  };
}
