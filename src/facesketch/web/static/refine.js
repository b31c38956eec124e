// Editing a sketch with a witness. Every version is searched and logged; candidates stay hidden.
import { form, post } from "./api.js";
import { resultView } from "./candidates.js";
import { Status, button, empty, field, fill, h, row, save } from "./dom.js";
import { Editor } from "./editor.js";

const TOOLS = { pencil: "Pencil", eraser: "Eraser", push: "Push" };

export function refiner(original, bitmap, settings, leave) {
  let latest = original;
  let [showing, searching, stale, version] = [false, false, false, 0];
  const status = new Status();
  const stage = h("div");
  const said = h("span", { class: "muted", "data-version": 0 }, "The original is kept in the log.");
  const editor = new Editor(bitmap, edited);

  async function edited() {
    undo.disabled = !editor.canUndo;
    stale = true;
    if (searching) return;
    searching = true;
    while (stale) {
      stale = false;
      await status.run("", async () => {
        const images = new File([await editor.blob()], `edit ${version + 1}.png`);
        return post("searches", form({ images, aligned: true, kind: "sketch", edit_of: original.number, show: showing, ...settings() }));
      }, (result) => {
        latest = result;
        said.dataset.version = ++version;
        said.textContent = `Version ${version} is searched and logged${result.after_showing ? ", as made after candidates were shown" : ""}.`;
        return present();
      });
    }
    searching = false;
  }

  async function present() {
    toggle.textContent = showing ? "Hide candidates" : "Show candidates";
    const result = showing && (latest.shown ? latest : await post(`searches/${latest.number}/showing`));
    fill(stage, showing ? resultView(result) : empty("Candidates are hidden",
      "Seeing faces can bend a witness's memory. Edits made after you show them are marked in the report."));
  }

  const tools = Object.entries(TOOLS).map(([tool, label]) => button(label, (event) => {
    editor.tool = tool;
    tools.forEach((one) => one.setAttribute("aria-pressed", one === event.currentTarget));
  }, { "aria-pressed": String(tool === editor.tool) }));
  const undo = button("Undo", () => editor.undo(), { disabled: true, "aria-keyshortcuts": "Control+Z" });
  const toggle = button("", () => { showing = !showing; status.run("", present); }, { class: "primary" });
  const size = h("input", { type: "range", min: 1, max: 10, value: editor.size, oninput: () => { editor.size = +size.value; } });
  const onkeydown = (event) => (event.ctrlKey || event.metaKey) && event.key === "z" && editor.undo();
  present();
  return h("div", { class: "columns even", tabindex: -1, onkeydown },
    h("div", { class: "card" },
      h("div", { class: "row spread" }, h("h1", {}, "Refine"),
        row(button("Save the sketch", async () => save(await editor.blob(), "refined.png")), button("Finish", leave))),
      row(tools, undo, field("Brush", size)), editor.canvas),
    h("div", {}, h("div", { class: "row spread" }, said, toggle), status.element, stage));
}
