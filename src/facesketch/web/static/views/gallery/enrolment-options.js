// The options of an enrolment, under the names that the API gives them.
import { h } from "../../core/render.js";
import { operator } from "../../core/session.js";
import { checkbox, select, textField } from "../../parts/controls.js";
import { fields } from "../../parts/layout.js";
import { reasonField } from "./signing.js";

const DATES = [["", "Automatic"], ["dmy", "Day first"], ["mdy", "Month first"]];
export const DEFAULT_OPTIONS = {
  person: "",
  by_folder: false,
  readmit: false,
  kind: "",
  file_column: "",
  person_column: "",
  booking_column: "",
  dates: "",
  reason: "",
};

/** The body that starts an enrolment of `batch` with these options. */
export function enrolmentRequest(batch, options, more) {
  const given = Object.keys(DEFAULT_OPTIONS).filter((name) => options[name]);
  const settings = Object.fromEntries(given.map((name) => [name, options[name]]));
  return { ...settings, batch, operator: operator(), keep: true, ...more };
}

/** No option is ever folded away, since each changes who is enrolled or under which ID. */
export function optionControls(draft, { hasTable, hasPerson }) {
  const column = (label, name) =>
    textField(label, { ...draft.bind(name), placeholder: "Automatic" });
  return [
    hasTable && fields(
      column("File column", "file_column"),
      column("Person column", "person_column"),
      column("Booking column", "booking_column"),
      select("Dates", DATES, draft.bind("dates")),
    ),
    fields(
      !hasPerson && textField("One ID for all", draft.bind("person")),
      reasonField(draft.bind("reason")),
    ),
    h(
      "div",
      {},
      checkbox("Each folder is one person", draft.bind("by_folder")),
      checkbox("Take photos that look like sketches", {
        value: draft.values.kind === "photo",
        onchange: (ticked) => draft.set({ kind: ticked ? "photo" : "" }),
      }),
      checkbox("Take people who were removed", draft.bind("readmit")),
    ),
  ];
}
