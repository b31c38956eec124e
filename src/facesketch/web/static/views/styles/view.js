// Styles: those that there are, and teaching a new one from an artist's pairs.
import { address, goOnReturn, link } from "../../core/address.js";
import { post } from "../../core/api.js";
import { h } from "../../core/render.js";
import { server } from "../../core/session.js";
import { BatchUpload, batchesQuery } from "../../core/uploads.js";
import { batchList } from "../../parts/batch-list.js";
import { button } from "../../parts/controls.js";
import { TABLES, fileSlot } from "../../parts/files.js";
import { hint, row, workbench } from "../../parts/layout.js";
import { answer, uploadStatus } from "../../parts/status.js";
import { StyleCard } from "./style-card.js";
import { Teaching, stateOf } from "./teaching.js";

// These outlive the view, so that a look at another one loses no choice and stops no upload.
const chosen = { photos: [], sketches: [], table: [] };
const sending = new BatchUpload();

/** The review on show stays on the server, and `from` leads back to it if this one is cancelled. */
function pairAndAlign() {
  const [, from] = address().path;
  sending.start(
    "style",
    { ...chosen },
    (batch) => post(`pairing/${batch}`),
    (batch) => goOnReturn(`styles/pairs/${batch}`, { from }),
  );
}

function slot(title, role, choosers) {
  return fileSlot(title, choosers, {
    value: chosen[role],
    onchange: (files) => (chosen[role] = files),
  });
}

const pictureChoosers = (role) => [
  [`Choose ${role}`, { multiple: true }],
  [`A folder of ${role}`, { webkitdirectory: true }],
];

function newStyleForm() {
  const disabled = !chosen.photos.length || !chosen.sketches.length;
  return [
    h("h2", {}, "Teach it an artist's hand"),
    hint("Twenty photos with their sketches are enough. They pair up by name, or by a table with "
      + "the columns photo and sketch. You check every pair before training."),
    h(
      "fieldset",
      { class: "stack", disabled: sending.pending },
      slot("Photos", "photos", pictureChoosers("photos")),
      slot("Sketches", "sketches", pictureChoosers("sketches")),
      slot("Table of pairs", "table", [["Choose a table", { accept: TABLES }]]),
    ),
    row(button("Pair and align", pairAndAlign, { look: "primary", action: sending, disabled })),
    uploadStatus(sending),
  ];
}

function styleList(current) {
  const item = (name) => {
    const props = { href: link("styles", { name }), "aria-current": name === current || null };
    return h("a", props, name);
  };
  return h("nav", { class: "style-list", "aria-label": "Your styles" }, server().styles.map(item));
}

export function StylesView() {
  const batches = batchesQuery();
  const isUnfinished = ({ job }) => !(job.kind === "training" && job.state === "done");
  const unfinished = (all) => batchList("Unfinished styles", all.filter(isUnfinished), {
    href: ({ batch }) => link(`styles/pairs/${batch}`),
    state: ({ job }) => stateOf(job),
  });
  const unfinishedList = () => answer(batches.ask("style"), "Loading…", unfinished);

  return ({ path: [, batch], fields }) => {
    const name = batch ? null : fields.name ?? server().styles[0];
    return workbench({
      panel: [h("h1", {}, "Styles"), styleList(name), newStyleForm()],
      stage: batch
        ? h(Teaching, { key: batch, batch, from: fields.from })
        : [h(StyleCard, { key: name, name }), unfinishedList()],
      stageFirst: Boolean(batch || fields.name),
    });
  };
}
