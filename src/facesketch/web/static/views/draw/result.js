// What was drawn, alone or beside others, and downloading it.
import { form, post, request } from "../../core/api.js";
import { h } from "../../core/render.js";
import { save } from "../../core/saving.js";
import { server } from "../../core/session.js";
import { Action, Query } from "../../core/task.js";
import { capitalised, sentence } from "../../core/text.js";
import { button, slider } from "../../parts/controls.js";
import { row } from "../../parts/layout.js";
import { BlobImage } from "../../parts/pictures.js";
import { answer, notice, status } from "../../parts/status.js";
import { methodTitle } from "./settings.js";

const CAPTIONS = { sketch: "Model-drawn sketch", photo: "Synthetic photo, not a real person's" };
const OTHER_FORMATS = { jpg: "JPEG", pdf: "PDF", svg: "SVG" };

const drawFile = ({ to, ...fields }, options) => post(`draw/${to}`, form(fields), options);

async function drawSheet(asked, options) {
  const { to, ...fields } = asked;
  const response = await request("POST", `draw/${to}`, form(fields), options);
  const listIn = (header) => JSON.parse(response.headers.get(header));
  const [remarks, formats] = [listIn("X-Remarks"), listIn("X-Formats")];
  return { asked, remarks, formats, png: await response.blob() };
}

/** One sheet. Every download is of the settings that made the picture on show. */
function Sheet(_, onLeave) {
  const [drawing, before] = [new Query(drawSheet), new Query(drawFile)];
  const exporting = new Action({ quiet: true });
  let divide = 50; // per cent of the width that shows the input
  onLeave(() => [drawing, before].forEach((query) => query.abandon()));

  function downloads({ asked, formats, png }, stem, isSmall) {
    const nameFor = (format) => `${stem}.${format}`;
    const other = ([format, label]) => {
      const fetchAndSave = () => exporting.run(
        (options) => drawFile({ ...asked, format }, options),
        (file) => save(file, nameFor(format)),
      );
      const more = { action: exporting, "aria-label": `Download as ${label}` };
      return formats.includes(format) && button(label, fetchAndSave, more);
    };
    const look = isSmall ? "small" : "primary";
    return row(
      !isSmall && Object.entries(OTHER_FORMATS).map(other),
      button("Download", () => save(png, nameFor("png")), { look, icon: "download" }),
    );
  }

  function easel({ asked, png }, split) {
    const style = { "clip-path": `inset(0 ${100 - divide}% 0 0)` };
    const input = split && before.current;
    return h(
      "div",
      { class: ["easel", split && "split"] },
      h(
        "div",
        { class: ["sheet", asked.transparent && "transparent"] },
        h(BlobImage, { blob: png, alt: CAPTIONS[asked.to] }),
        input && h(BlobImage, { blob: input, alt: "Before", class: "before", style }),
      ),
    );
  }

  return ({ asked, stem, title, split }) => {
    before.ask(split ? { ...asked, before: true } : null);
    const describe = (sheet) => h(
      "figure",
      { class: "result" },
      easel(sheet, split),
      split && slider("Before and after", { value: divide, onchange: (value) => (divide = value) }),
      h(
        "figcaption",
        { class: "row spread" },
        title ?? CAPTIONS[sheet.asked.to],
        downloads(sheet, stem, Boolean(title)),
      ),
      before.error && status(before),
      status(exporting, "Making the file…"),
      !title && sheet.remarks.map((remark) => notice("info", sentence(remark))),
    );
    return answer(drawing.ask(asked), "Drawing…", describe);
  };
}

/** What the settings make of the upload `seen`, in the way that `show` names. */
export function result(seen, asked, show) {
  const stem = `${seen.name.replace(/\.[^.]*$/, "")}-${asked.to}`;
  const comparison = (setting, values, titleOf) => h(
    "div",
    { key: `${seen.upload} ${show}`, class: "tiles side-by-side" },
    values.map((value) => h(Sheet, {
      asked: { ...asked, [setting]: value },
      stem: `${stem}-${value}`,
      title: titleOf(value),
    })),
  );
  if (show === "methods") return comparison("method", server().methods, methodTitle);
  if (show === "looks") return comparison("look", server().looks, capitalised);
  return h(Sheet, { key: seen.upload, asked, stem, split: show === "split" });
}
