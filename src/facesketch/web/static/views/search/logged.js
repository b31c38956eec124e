// A logged search or sitting: its sketch, ready to search again, beside its result.
//
// The address holds its number; `show`, without which no candidate is put on the screen; the
// `version` of the sketch to use; and the uploads that are `waiting` their turn.
import { amend, link } from "../../core/address.js";
import { call, post } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count } from "../../core/text.js";
import { button, formOf, linkButton, slider, textField } from "../../parts/controls.js";
import { PictureSource } from "../../parts/files.js";
import { badge, empty, hint, row, spread, stack, workbench } from "../../parts/layout.js";
import { answer, notice, reveal, status } from "../../parts/status.js";
import { ReportButton } from "../cases/report.js";
import { searchQuery, signed } from "../cases/requests.js";
import {
  FLAGGED,
  candidateTiles,
  searchFacts,
  shortlistStrip,
  smallPrint,
  verdict,
} from "./result.js";
import { BoxDrawer, saveButton, sketchPicture } from "./sketch-picture.js";
import { Starter, takeFiles, uploading } from "./starting.js";
import { addBox, filterFields, haveChanged, regionFields, termsOf } from "./terms.js";

export function LoggedSearch() {
  const logged = searchQuery();
  return ({ number, fields }) => answer(
    logged.ask(signed(`searches/${number}`)),
    "Opening the search…",
    (search) => h(Workbench, { key: search.number, search, fields }),
  );
}

function Workbench(first) {
  const starter = new Starter();
  const [filing, showing] = [new Action(), new Action()];
  const saving = new Action({ quiet: true });
  const terms = termsOf(first.search);
  let [boxing, knownCase] = [false, first.search.case];

  function file({ number }) {
    const name = terms.values.case;
    filing.run((options) => call("PUT", signed(`searches/${number}/case`), { name }, options));
  }

  /** A first name files the sketch at once. Moving it out of a case has to be asked for. */
  function caseField(search) {
    // The case may have been renamed or changed elsewhere, and a later search must follow it.
    const wasRefiled = search.case !== knownCase && terms.values.case === knownCase;
    if (wasRefiled) terms.set({ case: search.case });
    knownCase = search.case;
    const key = (name) => name.trim().replace(/\s+/g, " ").toLowerCase();
    const differs = key(terms.values.case) !== "" && key(terms.values.case) !== key(search.case);
    const fileIfLoose = () => differs && !search.case && file(search);
    function onkeydown(event) {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      fileIfLoose();
    }
    const label = search.case ? "Move the sketch to this case" : "File it now";
    return stack(
      textField("Case", { ...terms.bind("case"), onblur: fileIfLoose, onkeydown }),
      status(filing, "Filing…"),
      differs && !filing.pending && notice(
        "caution",
        search.case ? `This search is still in the case ${search.case}.` : "It is not filed yet.",
        button(label, () => file(search), { look: "small" }),
      ),
    );
  }

  function sketch(search, version) {
    const { sketch: number, latest, flagged_from: flaggedFrom } = search;
    function onbox(box) {
      addBox(terms, box);
      boxing = false;
    }
    const picture = sketchPicture(number, version, `Sketch ${number}`, terms.values.hide);
    const onchange = (chosen) => amend({ version: chosen === latest ? null : chosen });
    return h(
      "div",
      { class: "stored-sketch stack tight" },
      h(BoxDrawer, { onbox: boxing ? onbox : null }, picture),
      boxing && h("div", { ref: (hinted) => reveal(hinted.parentNode) }, hint("Drag across it.")),
      latest > 0
        && slider(`Version ${version} of ${latest}`, { value: version, max: latest, onchange }),
      flaggedFrom !== null && version >= flaggedFrom && badge(FLAGGED, "caution"),
      search.queries.length > 1 && hint(`The first of ${search.queries.length} that are combined.`),
      row(saveButton(saving, number, version)),
      status(saving, "Saving…"),
    );
  }

  function panel(search, version, { waiting }) {
    const query = { sketch: search.sketch, version };
    const isOne = search.queries.length === 1;
    const refine = isOne && version === search.latest ? () => starter.refine(query, terms) : null;
    const isHeld = search.queries[0].kind !== null;
    const next = waiting && `Next file (${waiting.split(",").length} waiting)`;
    const take = (files) => takeFiles(files, terms);
    return [
      formOf(
        () => starter.search(query, terms, waiting),
        { class: "stack" },
        h("h1", {}, `Sketch ${search.sketch}`),
        isHeld ? sketch(search, version) : notice("info", "This sketch has been removed."),
        starter.buttons(isHeld, refine),
        caseField(search),
        filterFields(terms),
        regionFields(terms, { value: boxing, onchange: (value) => (boxing = value) }),
      ),
      h("h2", { class: "label" }, "Another sketch"),
      next && row(linkButton(next, link("search", { uploads: waiting }), { look: "small" })),
      h(PictureSource, { starters: "sketches", multiple: true, compact: true, take }),
      status(uploading, "Uploading…"),
    ];
  }

  function withheld(search) {
    if (search.sitting && !search.shown) {
      const advice = "Search ranks the latest version, and shows its candidates.";
      return empty("search", "No candidates were shown in this sitting", advice);
    }
    const show = () => showing.run(
      (options) => post(signed(`searches/${search.number}/showing`), null, options),
      () => amend({ show: 1 }),
    );
    return empty(
      "gallery",
      "The candidates are hidden",
      search.seen
        ? "Candidates have been shown for this sketch before."
        : "Nobody has seen any for this sketch. Once they are shown, every later edit is flagged.",
      row(button("Show candidates", show, { look: "primary", action: showing })),
      status(showing),
    );
  }

  function result(search, version, { show }) {
    const isShown = show && search.candidates;
    const title = `${search.sitting ? "Sitting" : "Search"} ${search.number}`;
    const { number, case_number: inCase } = search;
    return h(
      "section",
      { class: "stack", "aria-label": title, "data-search": number },
      spread(
        h("h2", { ref: reveal }, `${title}, among ${count(search.searched, "photo")}`),
        row(
          search.sitting && linkButton("Go on with the sitting", link(`search/${number}/refine`)),
          isShown && h(ReportButton, { search: number, inCase }),
          isShown && linkButton("Hide candidates", link(`search/${number}`)),
        ),
      ),
      searchFacts(search),
      isShown && (version !== search.version || haveChanged(terms)) && notice(
        "info",
        version !== search.version
          ? `This list is for version ${search.version}. Search again to use version ${version}.`
          : "The settings have changed since this list was made. Search again to use them.",
        version !== search.version && button(
          `See version ${search.version}`,
          () => amend({ version: search.version }),
          { look: "small" },
        ),
      ),
      isShown
        ? [verdict(search), shortlistStrip(search), candidateTiles(search), smallPrint(search)]
        : withheld(search),
    );
  }

  // A result is never left on show beside a newer search that is under way, or that was refused.
  function newer(search) {
    const back = button(`Back to search ${search.number}`, () => starter.abandon());
    return stack(status(starter, "Searching…"), starter.error && row(back));
  }

  return ({ search, fields }) => {
    const version = Math.min(Number(fields.version ?? search.latest) || 0, search.latest);
    const isOutdated = starter.pending || starter.error;
    const stage = isOutdated ? newer(search) : result(search, version, fields);
    const isResultFirst = Boolean(fields.show);
    return workbench({ panel: panel(search, version, fields), stage, stageFirst: isResultFirst });
  };
}
