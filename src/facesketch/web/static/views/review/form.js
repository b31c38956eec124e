// Recording a review of one person, and reading those that are open to this reviewer.
import { post } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count, localTime } from "../../core/text.js";
import { button, choices, formOf, textArea } from "../../parts/controls.js";
import { badge, hint, row, stack } from "../../parts/layout.js";
import { notice, status } from "../../parts/status.js";
import { signed } from "../cases/requests.js";

const CONCLUSIONS = { possible: "Possible", inconclusive: "Inconclusive", unlikely: "Unlikely" };

function recorded({ operator, time, conclusion, note, blind }) {
  return h(
    "li",
    { class: "stack tight" },
    row(
      h("strong", {}, operator),
      badge(CONCLUSIONS[conclusion], conclusion === "possible" && "good"),
    ),
    note && h("p", { class: "note", dir: "auto" }, note),
    hint(`${localTime(time)}, ${blind ? "blind" : "knowing another's review"}`),
  );
}

/** `h(ReviewForm, { key, search, person, reviewer, asShortlisted })` */
export function ReviewForm({ search, person: { number }, reviewer }) {
  const [recording, reading] = [new Action(), new Action()];
  const draft = new Draft(`review ${search} ${number} ${reviewer}`, { conclusion: "", note: "" });
  const path = (end) => signed(`searches/${search}/people/${number}/${end}`);

  function withheld(many) {
    const read = () => reading.run((options) => post(path("readings"), null, options));
    return notice(
      "info",
      `${count(many, "review")} by others will open when you have recorded yours.`,
      button("Read without reviewing", read, { look: "small", action: reading }),
      hint("A review that you add after that does not count as blind."),
      status(reading),
    );
  }

  return ({ person, asShortlisted }) => {
    const review = { ...draft.values, as_shortlisted: asShortlisted };
    const record = () => review.conclusion && recording.run(
      (options) => post(path("reviews"), review, options),
      () => draft.clear(),
    );
    const isUnsent = (review.conclusion || review.note) && !recording.pending;
    return stack(
      formOf(
        record,
        { class: "stack" },
        choices("A match is", Object.entries(CONCLUSIONS), draft.bind("conclusion")),
        textArea(
          "Note",
          { ...draft.bind("note"), rows: 3, dir: "auto", readonly: recording.pending },
        ),
        row(
          button(
            "Record",
            null,
            { look: "primary", action: recording, disabled: !review.conclusion },
          ),
          isUnsent ? badge("Not recorded yet", "caution") : hint("It cannot be changed later."),
        ),
        status(recording, "Recording…"),
      ),
      person.withheld > 0 && withheld(person.withheld),
      person.reviews.length > 0
        && h("ul", { class: "reviews", "aria-label": "Reviews" }, person.reviews.map(recorded)),
    );
  };
}
