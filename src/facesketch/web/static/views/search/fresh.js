// A new query: pictures that have been uploaded, and not yet searched with.
//
// The address holds the `uploads`, whether to `combine` them, the `chosen` one if not, the query's
// `kind`, and the eyes that the user settled for each upload as `eyes-ID`.
import { amend, link } from "../../core/address.js";
import { h } from "../../core/render.js";
import { server } from "../../core/session.js";
import { capitalised } from "../../core/text.js";
import { facesQuery } from "../../core/uploads.js";
import { checkbox, choices, formOf, iconButton, select, textField } from "../../parts/controls.js";
import { facesOf, onlyEyes } from "../../parts/eyes.js";
import { FacePicker } from "../../parts/face-picker.js";
import { PictureSource } from "../../parts/files.js";
import { hint, spread, workbench } from "../../parts/layout.js";
import { notice, status } from "../../parts/status.js";
import { Starter, takeFiles, uploading } from "./starting.js";
import { addBox, filterFields, freshTerms, isBox, regionFields, withoutBoxes } from "./terms.js";

const NO_FACE = "none";

export function FreshQuery(_, onLeave) {
  const starter = new Starter();
  const queries = new Map(); // of faces, by upload
  const terms = freshTerms();
  let boxing = false;
  onLeave(() => terms.set({ hide: withoutBoxes(terms) }));

  function look(upload, fields) {
    if (!queries.has(upload)) queries.set(upload, facesQuery());
    const faces = queries.get(upload).ask(upload);
    const seen = faces.current;
    const settled = fields[`eyes-${upload}`];
    const eyes = settled === NO_FACE ? null : settled ?? (seen && onlyEyes(seen));
    return { upload, faces, seen, eyes };
  }

  /** A box belongs to the picture that it was drawn on. */
  function changeQuery(changes) {
    terms.set({ hide: withoutBoxes(terms) });
    starter.abandon();
    amend(changes);
  }

  function picture({ upload, faces, seen, eyes }, uploads) {
    const rest = uploads.filter((one) => one !== upload).join();
    const close = () => changeQuery({ uploads: rest, chosen: null, [`eyes-${upload}`]: null });
    function onbox(box) {
      addBox(terms, box);
      boxing = false;
    }
    return h(
      "section",
      { key: upload, class: "query card stack tight", "aria-label": seen?.name ?? "A picture" },
      spread(
        h("h2", { class: "file-name" }, seen?.name ?? "A picture"),
        iconButton("Close this picture", "close", close, { look: "square quiet small" }),
      ),
      status(faces, "Looking for faces…"),
      seen && h(FacePicker, {
        seen,
        eyes,
        onchange: (changed) => amend({ [`eyes-${upload}`]: changed ?? NO_FACE }),
        boxes: terms.values.hide.filter(isBox),
        onbox: boxing ? onbox : null,
      }),
    );
  }

  function kindField(used, fields) {
    const guessOf = ({ seen, eyes }) => {
      const found = seen ? facesOf(seen) : [];
      const face = found.find((one) => one.eyes === eyes) ?? (found.length === 1 && found[0]);
      return face && (face.drawn ? "sketch" : "photo");
    };
    const guesses = [...new Set(used.map(guessOf))];
    const guess = guesses.length === 1 && guesses[0];
    const kinds = [["", "Automatic"], ...["sketch", "photo"].map((one) => [one, capitalised(one)])];
    return [
      choices("The query is a", kinds, { value: fields.kind, onchange: (kind) => amend({ kind }) }),
      guess && guess !== fields.kind && hint(
        fields.kind
          ? `It looks like a ${guess}, but is searched as a ${fields.kind}, as you chose.`
          : `It looks like a ${guess}, so it is searched as one.`,
      ),
    ];
  }

  function severalFiles(every, chosen) {
    const named = ({ upload, seen }, place) => [upload, seen?.name ?? `File ${place + 1}`];
    const onchange = (upload) => changeQuery({ chosen: upload });
    return notice(
      "info",
      `These ${every.length} files are searched one at a time, as different suspects.`,
      select("File", every.map(named), { value: chosen.upload, onchange }),
    );
  }

  function source(fields, compact) {
    const take = (files) => {
      starter.abandon();
      takeFiles(files, terms, fields);
    };
    return h(
      PictureSource,
      { title: "Drop or paste a sketch", starters: "sketches", multiple: true, compact, take },
      h("p", {}, server().notice),
    );
  }

  return ({ fields }) => {
    const uploads = uploading.pending || !fields.uploads ? [] : fields.uploads.split(",");
    const every = uploads.map((upload) => look(upload, fields));
    const chosen = every.find(({ upload }) => upload === fields.chosen) ?? every[0];
    const used = fields.combine ? every : every.filter((one) => one === chosen);
    const ready = used.length > 0 && used.every(({ seen, eyes }) => seen && eyes);
    const query = {
      uploads: used.map(({ upload }) => upload),
      eyes: used.map(({ eyes }) => eyes),
      kind: fields.kind,
    };
    const waiting = uploads.filter((upload) => !query.uploads.includes(upload)).join();
    const canBox = used.length === 1 && { value: boxing, onchange: (value) => (boxing = value) };
    const panel = formOf(
      () => ready && starter.search(query, terms, waiting),
      { class: "stack" },
      h("h1", {}, "Search"),
      starter.buttons(ready, used.length === 1 ? () => starter.refine(query, terms) : null),
      status(starter, "Searching…"),
      textField("Case", { ...terms.bind("case"), placeholder: "Optional" }),
      kindField(used, fields),
      checkbox("Combine several sketches of one suspect", {
        value: Boolean(fields.combine),
        onchange: (ticked) => changeQuery({ combine: ticked ? 1 : null }),
      }),
      filterFields(terms),
      regionFields(terms, canBox),
    );
    const stage = [
      server().people === 0 && notice(
        "caution",
        "The gallery is empty.",
        h("a", { href: link("gallery") }, "Enrol some photos"),
      ),
      status(uploading, "Uploading…"),
      every.length > used.length && severalFiles(every, chosen),
      used.length > 0 && h("div", { class: "queries" }, used.map((one) => picture(one, uploads))),
      !uploading.pending && source(fields, used.length > 0),
    ];
    return workbench({ panel, stage, stageFirst: true });
  };
}
