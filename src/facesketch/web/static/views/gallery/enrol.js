// Choosing what to enrol, and sending it.
import { goOnReturn, link } from "../../core/address.js";
import { call, get, post } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { Action, Query } from "../../core/task.js";
import { BatchUpload, batchesQuery, uploadPicture } from "../../core/uploads.js";
import { batchList } from "../../parts/batch-list.js";
import { button } from "../../parts/controls.js";
import { FaceDialog } from "../../parts/face-dialog.js";
import { TABLES, fileSlot } from "../../parts/files.js";
import { badge, card, hint, row } from "../../parts/layout.js";
import { answer, status, uploadStatus } from "../../parts/status.js";
import { DEFAULT_OPTIONS, enrolmentRequest, optionControls } from "./enrolment-options.js";
import { outcomeOf } from "./enrolment-report.js";

const PHOTO_CHOOSERS = [
  ["Choose a folder", { webkitdirectory: true }],
  ["Choose photos", { multiple: true }],
];

// These outlive the view, so that a look at another one loses no choice and stops no upload.
const options = new Draft("enrolment", DEFAULT_OPTIONS);
const sending = new BatchUpload();
const chosen = { photos: [], table: [], eyes: null };

function start(dryRun, person) {
  const { photos, table, eyes } = chosen;
  const settings = { ...options.values, person: person?.id ?? options.values.person };
  sending.start(
    "enrolment",
    { photos, table },
    (batch) => post("enrolments", enrolmentRequest(batch, settings, { eyes, dry_run: dryRun })),
    (batch) => {
      // An option is for one enrolment. The next must not take back removed people unasked.
      options.clear();
      Object.assign(chosen, { photos: [], table: [], eyes: null });
      goOnReturn(`gallery/enrol/${batch}`);
    },
  );
}

/** For a single photo, its face can be settled before it is enrolled. */
function SinglePhotoFace() {
  const opening = new Action({ quiet: true });
  let upload = null;
  const open = () =>
    opening.run((sent) => uploadPicture(chosen.photos[0], sent), (id) => (upload = id));

  function close() {
    const shown = upload;
    upload = null;
    opening.run((sent) => call("DELETE", `uploads/${shown}`, null, sent));
  }

  function use(eyes) {
    chosen.eyes = eyes;
    close();
  }

  const dialog = { title: "Pick the face", label: "Use this face", use, onclose: close };
  return () => h(
    "div",
    { class: "stack tight" },
    row(
      button("Pick the face or set the eyes…", open, { look: "small", action: opening }),
      chosen.eyes && badge("Set by hand", "good"),
    ),
    status(opening, "Opening…"),
    upload && h(FaceDialog, { ...dialog, upload, eyes: chosen.eyes }),
  );
}

/** With a `person`, all the photos are theirs. */
function form(person) {
  const nothing = { action: sending, disabled: !chosen.photos.length };
  return card(
    h("h2", {}, person ? `Add photos of ${person.id}` : "Enrol photos"),
    h(
      "fieldset",
      { class: "stack", disabled: sending.pending },
      fileSlot("Photos", PHOTO_CHOOSERS, {
        value: chosen.photos,
        onchange: (photos) => Object.assign(chosen, { photos, eyes: null }),
      }),
      chosen.photos.length === 1 && h(SinglePhotoFace),
      fileSlot("Table", [["Choose a table", { accept: TABLES }]], {
        value: chosen.table,
        onchange: (table) => (chosen.table = table),
      }),
      hint("The table is optional. It is CSV or Excel, with a row for each photo, and columns "
        + "such as file, person, booking, sex and birth date."),
      optionControls(options, { hasTable: chosen.table.length > 0, hasPerson: Boolean(person) }),
    ),
    row(
      button("Enrol", () => start(false, person), { look: "primary", ...nothing }),
      button("Dry run", () => start(true, person), nothing),
    ),
    uploadStatus(sending),
  );
}

export function Enrol() {
  const recent = batchesQuery();
  const person = new Query((number, sent) => get(`people/${number}`, sent), { live: true });
  const list = (batches) => batchList("Recent enrolments", batches, {
    href: ({ batch }) => link(`gallery/enrol/${batch}`),
    state: ({ job }) => outcomeOf(job),
  });
  return ({ number }) => h(
    "div",
    { class: "halves" },
    number ? answer(person.ask(number), "Loading…", form) : form(null),
    answer(recent.ask("enrolment"), "Loading…", list),
  );
}
