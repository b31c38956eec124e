// What was drawn, and downloading it.
import { form, post } from "../../core/api.js";
import { h } from "../../core/render.js";
import { save } from "../../core/saving.js";
import { Query } from "../../core/task.js";
import { button } from "../../parts/controls.js";
import { spread } from "../../parts/layout.js";
import { BlobImage } from "../../parts/pictures.js";
import { answer } from "../../parts/status.js";

export function Result() {
  const drawing = new Query(({ to, ...fields }, options) => post(`draw/${to}`, form(fields), options));
  return ({ seen, chosen, settings }) => {
    drawing.ask({ ...settings, upload: seen.upload, eyes: chosen.eyes });
    return answer(drawing, "Drawing…", (blob) => h(
      "figure",
      { class: "result" },
      h("div", { class: "easel" }, h(BlobImage, { blob, alt: "Model-drawn sketch" })),
      spread("Model-drawn sketch", button("Download", () => save(blob, "a.png"), { look: "primary" })),
    ));
  };
}
