// Refine: an artist edits a sketch with a witness. Candidates stay on the server until asked for.
//
// The address holds the sitting's number, and `show` while its candidates are on the screen.
import { amend, go } from "../../core/address.js";
import { get, post } from "../../core/api.js";
import { h, redraw } from "../../core/render.js";
import { Action, Query } from "../../core/task.js";
import { count } from "../../core/text.js";
import { button, choices, slider } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { badge, card, empty, facts, hint, row, spread, stack } from "../../parts/layout.js";
import { answer, failure, status } from "../../parts/status.js";
import { signed } from "../cases/requests.js";
import {
  FLAGGED,
  candidateTiles,
  shortlistStrip,
  smallPrint,
  termFacts,
  verdict,
} from "../search/result.js";
import { saveButton } from "../search/sketch-picture.js";
import { Easel } from "./easel.js";
import { sittingFor } from "./sitting.js";

const TOOLS = [["pencil", "Pencil"], ["eraser", "Eraser"], ["push", "Push"]];
const CONFLICT = 409;

export function Refine({ number }, onLeave) {
  const sitting = sittingFor(number);
  const entry = new Query(get, { live: true });
  const ranking = new Query(({ path }, options) => post(path, null, options), { live: true });
  const downloading = new Action({ quiet: true });
  let [tool, size, asking] = ["pencil", 3, false];

  function canStep(action) {
    const { progress, unsaved, saving, canvas } = sitting;
    if (!progress || saving.error || canvas.isDrawing) return false;
    return unsaved.length > 0 || progress[`${action}s`] > 0;
  }

  const step = (action) => canStep(action) && sitting.add(action);

  function shortcut(event) {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    // A key that is held down goes no faster than the server, so it stops when it is let go.
    if (!(event.repeat && sitting.isLocked)) step(key === "y" || event.shiftKey ? "redo" : "undo");
    redraw();
  }
  addEventListener("keydown", shortcut);
  onLeave(() => removeEventListener("keydown", shortcut));

  function saveState() {
    const { saving, unsaved, progress } = sitting;
    if (saving.error) {
      const lost = unsaved.length ? `Not saved: ${count(unsaved.length, "change")}. ` : "";
      const discard = () => {
        sitting.discard();
        entry.retry();
      };
      return failure(lost + saving.error.message, row(
        saving.error.status !== CONFLICT
          && button("Try again", () => sitting.retry(), { look: "small" }),
        unsaved.length > 0 && button("Discard them", discard, { look: "small" }),
      ));
    }
    if (!sitting.isSaved) return status(saving, progress ? "Saving…" : "Loading…");
    const { version } = progress;
    const said = version ? `Version ${version} is saved.` : "The original is kept.";
    return row(
      h("span", { class: "hint", "data-saved": version }, said),
      progress.after_showing && badge(FLAGGED, "caution"),
    );
  }

  function editor({ sketch }) {
    const unready = { disabled: !sitting.isSaved };
    const stepButton = (label, action, keys) =>
      button(label, () => step(action), { disabled: !canStep(action), "aria-keyshortcuts": keys });
    return card(
      spread(
        h("h1", {}, "Refine"),
        row(
          saveButton(downloading, sketch, sitting.progress?.version, { look: null, ...unready }),
          button("Finish", () => go(`search/${number}`), { look: "primary", ...unready }),
        ),
      ),
      status(downloading, "Fetching the sketch…"),
      h(
        "div",
        { class: "tools" },
        choices("Tool", TOOLS, { value: tool, onchange: (value) => (tool = value) }),
        slider("Size", { min: 1, max: 10, value: size, onchange: (value) => (size = value) }),
        row(stepButton("Undo", "undo", "Control+Z"), stepButton("Redo", "redo", "Control+Shift+Z")),
      ),
      h(Easel, { sitting, tool, size }),
      h("div", { class: "save-state" }, saveState()),
    );
  }

  function show() {
    asking = false;
    amend({ show: 1 });
  }

  function hidden({ progress }) {
    const reveal = () => (progress.seen || ranking.value ? show() : (asking = true));
    return [
      empty(
        "gallery",
        "The candidates are hidden",
        "Seeing faces can bend a witness's memory. Edits made after you show them are flagged.",
        row(button("Show candidates", reveal)),
      ),
      asking && h(
        Dialog,
        {
          title: "Show the candidates?",
          onclose: () => (asking = false),
          confirm: { label: "Show them", run: show },
        },
        h("p", {}, "Every later edit of this sketch is then flagged in the log and the report."),
      ),
    ];
  }

  function candidates() {
    const list = (search) => h(
      "div",
      { class: "stack", "data-version": search.version },
      verdict({ ...search, after_showing: false }),
      candidateTiles(search, { brief: true }),
      shortlistStrip(search),
      smallPrint(search),
    );
    return [
      spread(
        h("h2", {}, "Candidates"),
        button("Hide candidates", () => amend({ show: null })),
      ),
      sitting.saving.error && hint("This list does not have the changes that are not saved."),
      answer(ranking, "Ranking…", list),
    ];
  }

  return ({ fields }) => {
    const known = entry.ask(`sittings/${number}`).current;
    if (known && !entry.pending) sitting.follow(known.progress);
    const version = sitting.progress?.version;
    const isShowing = fields.show && version !== undefined;
    ranking.ask(isShowing ? { path: signed(`sittings/${number}/showing`), version } : null);
    return answer(entry, "Opening the sitting…", (own) => h(
      "div",
      { class: "refine" },
      editor(own),
      stack(
        facts({ Sitting: String(number), ...termFacts(own) }),
        fields.show ? candidates() : hidden(own),
      ),
    ));
  };
}
