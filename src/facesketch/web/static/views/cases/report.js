// The button that writes a report, with the choice of what it prints.
import { get } from "../../core/api.js";
import { h } from "../../core/render.js";
import { save } from "../../core/saving.js";
import { server } from "../../core/session.js";
import { Action } from "../../core/task.js";
import { button, checkbox, choices, select } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { hint, row } from "../../parts/layout.js";
import { signed } from "./requests.js";

const KINDS = [["pdf", "PDF"], ["html", "HTML"], ["csv", "CSV"]];
const PAPERS = [["A4", "A4"], ["letter", "Letter"]];
const OTHERS = [
  ["none", "Leave them out"],
  ["faces", "Faces and IDs"],
  ["details", "Faces, IDs and details"],
];

/** `h(ReportButton, { search, inCase })` with the number of a search, of a case, or of both. */
export function ReportButton() {
  const writing = new Action();
  let chosen = null; // while the dialog is open
  const bound = (name) => ({ value: chosen[name], onchange: (value) => (chosen[name] = value) });

  function open({ inCase }) {
    const [of, others] = inCase ? ["case", "none"] : ["search", "faces"];
    chosen = { of, others, kind: "pdf", paper: "A4", detail: server().columns };
  }

  function write({ search, inCase }) {
    const { of, kind, others, paper, detail } = chosen;
    const [place, number] = of === "case" ? ["cases", inCase] : ["searches", search];
    const fields = { others, paper, detail, no_details: detail.length === 0 };
    writing.run(
      (options) => get(signed(`${place}/${number}/report.${kind}`, fields), options),
      (blob) => {
        save(blob, `${of}-${number}.${kind}`);
        chosen = null;
      },
    );
  }

  function detailTick(name) {
    const others = chosen.detail.filter((one) => one !== name);
    const onchange = (ticked) => (chosen.detail = ticked ? [...others, name] : others);
    return checkbox(name, { value: chosen.detail.includes(name), onchange });
  }

  function dialog(props) {
    const scopes = [["case", "The whole case"], ["search", "This search"]];
    const isTable = chosen.kind === "csv";
    const confirm = { label: "Download", run: () => write(props) };
    return h(
      Dialog,
      {
        title: "Report",
        onclose: () => (chosen = null),
        confirm,
        action: writing,
        pending: "Writing…",
      },
      props.search && props.inCase && choices("Of", scopes, bound("of")),
      choices("Format", KINDS, bound("kind")),
      !isTable && choices("Paper", PAPERS, bound("paper")),
      !isTable && select("Candidates who are not on the shortlist", OTHERS, bound("others")),
      server().columns.length > 0 && h(
        "fieldset",
        { class: "field regions" },
        h("legend", { class: "label" }, "Details to print"),
        row(server().columns.map(detailTick)),
      ),
      hint(
        isTable
          ? "The table has a row for every candidate that was shown, with these details."
          : "It holds everybody's reviews, so any that you add afterwards will not count as blind.",
      ),
    );
  }

  return (props) =>
    h(
      "div",
      {},
      button("Report", () => open(props), { icon: "download" }),
      chosen && dialog(props),
    );
}
