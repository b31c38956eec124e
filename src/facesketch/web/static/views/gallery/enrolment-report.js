// An enrolment's progress, then what it did, and what the user can do about the rest.
import { goOnReturn, link } from "../../core/address.js";
import { call, post } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { operator } from "../../core/session.js";
import { Action } from "../../core/task.js";
import { batchQuery } from "../../core/uploads.js";
import { button, checkbox, linkButton } from "../../parts/controls.js";
import { FaceDialog } from "../../parts/face-dialog.js";
import { card, foldedList, hint, row, spread } from "../../parts/layout.js";
import { JobProgress, answer, failure, status } from "../../parts/status.js";
import { enrolmentRequest, optionControls } from "./enrolment-options.js";

const STATES = { running: "Under way", done: "Done", cancelled: "Cancelled", failed: "Stopped" };
const COUNT_LOOKS = { enrolled: "good", held: "caution", failed: "error" };

export function outcomeOf({ state, settings }) {
  return settings.dry_run ? `Dry run: ${STATES[state].toLowerCase()}` : STATES[state];
}

function counts(result) {
  const figure = ([what, number]) => h(
    "li",
    { class: COUNT_LOOKS[what] },
    h("strong", {}, number.toLocaleString()),
    ` ${what}`,
  );
  const entries = Object.entries(result.counts);
  return entries.length ? h("ul", { class: "counts" }, entries.map(figure)) : hint("No photos.");
}

/** Enrols one photo of the batch by the face that the user picks. */
function MendDialog({ batch, photo, onclose }) {
  const enrolling = new Action();
  let isPhoto = false;
  function use(eyes) {
    const kind = isPhoto ? "photo" : null;
    const body = { upload: photo.upload, eyes, kind, operator: operator() };
    enrolling.run((options) => post(`enrolments/${batch}/faces`, body, options), onclose);
  }
  const dialog = { title: photo.name, label: "Enrol this face", pending: "Enrolling…", onclose };
  return () => h(
    FaceDialog,
    { ...dialog, upload: photo.upload, use, action: enrolling },
    checkbox("Take photos that look like sketches", {
      value: isPhoto,
      onchange: (ticked) => (isPhoto = ticked),
    }),
  );
}

/** After a dry run or an interruption the server still has the files, so they can be run again. */
function RunAgain({ batch: { batch, job } }) {
  const options = new Draft(`enrolment ${job.id}`, job.settings);
  const starting = new Action();
  let started = false; // and so this form is about to make way for the new job
  const start = (dryRun) => () => {
    const body = enrolmentRequest(batch, options.values, { eyes: job.settings.eyes });
    const send = (sent) => post("enrolments", { ...body, dry_run: dryRun }, sent);
    starting.run(send, () => (started = true));
  };
  return ({ batch: { files } }) => card(
    h("h2", {}, job.settings.dry_run ? "Enrol these files" : "Carry on with these files"),
    optionControls(options, { hasTable: files.table > 0 }),
    row(
      button("Enrol", start(false), { look: "primary", action: starting, disabled: started }),
      button("Dry run", start(true), { action: starting, disabled: started }),
    ),
    status(starting, "Starting…"),
  );
}

export function EnrolmentReport({ batch: id }) {
  const [following, closing] = [batchQuery(), new Action()];
  let mending = null;
  const close = () => closing.run(
    (options) => call("DELETE", `batches/${id}`, null, options),
    () => goOnReturn("gallery/enrol", {}, { replace: true }),
  );

  function lists(result, canMend) {
    const mendable = canMend ? result.mendable : [];
    const offered = new Set(mendable.map((photo) => photo.message));
    const others = (lines) => lines.filter((line) => !offered.has(line));
    const offer = (photo) => spread(
      photo.message,
      button("Pick the face…", () => (mending = photo), {
        look: "small",
        "aria-label": `Pick the face in ${photo.name}`,
      }),
    );
    const open = { open: true };
    const asText = (photo) => photo.message;
    return [
      foldedList("Waiting for a face to be picked", mendable, { ...open, describe: offer, asText }),
      foldedList("Failed", others(result.failures), open),
      foldedList("Held for your decision", result.held, open),
      foldedList("Notes", others(result.notes), open),
      foldedList("Files passed over", result.passed_over),
    ];
  }

  function report({ state, error, result, settings }, isFinal) {
    const hasHeld = result?.held.length > 0 && !settings.dry_run;
    return [
      error && failure(error),
      settings.dry_run && hint("Nothing was changed. This is what an enrolment would do."),
      state !== "done" && !settings.dry_run && hint("What is counted here was done, and stays."),
      result && [counts(result), lists(result, isFinal)],
      row(
        hasHeld && linkButton("Decide on held photos", link("gallery/held"), { look: "primary" }),
        linkButton("See the people", link("gallery/people")),
        button("Close the report", close, { action: closing }),
      ),
      status(closing),
    ];
  }

  function describe(batch) {
    const { job } = batch;
    const isRunning = job.state === "running";
    const isFinal = job.state === "done" && !job.settings.dry_run;
    return h(
      "div",
      { class: "halves" },
      card(
        h("h2", {}, outcomeOf(job)),
        isRunning ? h(JobProgress, { job }) : report(job, isFinal),
        isRunning && hint("It goes on if you leave or reload this page."),
      ),
      !isRunning && !isFinal && h(RunAgain, { key: job.id, batch }),
    );
  }

  return () => h(
    "div",
    {},
    answer(following.ask(id), "Loading…", describe),
    mending && h(MendDialog, { batch: id, photo: mending, onclose: () => (mending = null) }),
  );
}
