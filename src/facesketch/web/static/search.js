import { form, post, shared } from "./api.js";
import { resultView } from "./candidates.js";
import { Status, button, check, checkbox, empty, field, fill, h, row, select, setOptions } from "./dom.js";
import { Marker } from "./marker.js";
import { dropZone } from "./picking.js";
import { refiner } from "./refine.js";

export function searchView(view) {
  let queries = [];
  const status = new Status();
  const sources = h("div");
  const stage = h("div");
  const text = (placeholder) => h("input", { type: "text", placeholder });
  const [caseName, operator, age, wanted] = [text(), text("Your login"), text("25-35"), text("A value")];
  const sex = select([["", "Any"], ["female", "Female"], ["male", "Male"]]);
  const column = select([]);
  const top = select(["20", "50", "100"]);
  const combine = checkbox();
  const regions = shared.regions.map((name) => checkbox({ value: name }));

  shared.addEventListener("change", () => {
    sex.disabled = !shared.columns.includes("sex");
    age.disabled = !shared.columns.some((name) => ["birth date", "age"].includes(name));
    column.disabled = wanted.disabled = !shared.columns.length;
    setOptions(column, [["", "None"], ...shared.columns]);
    if (!queries.length) invite();
  });

  function invite() {
    fill(stage, shared.people
      ? empty("Candidates appear here", shared.notice)
      : empty("The gallery is empty", h("a", { href: "#gallery" }, "Enrol some photos first.")));
  }

  function settings() {
    const typed = (name, control) => name && !control.disabled && control.value.trim()
      && name + (/^\s*(<|>|!=)/.test(control.value) ? "" : "=") + control.value;
    return {
      top: top.value, case: caseName.value, operator: operator.value || null,
      where: [typed("sex", sex), typed("age", age), typed(column.value, wanted)].filter(Boolean),
      hide: regions.filter((one) => one.checked).map((one) => one.value),
    };
  }

  function take(files) {
    const look = async (file) => ({ file, marker: new Marker(await post("faces", form({ image: file })), ready) });
    status.run("Looking for faces…", () => Promise.all(files.map(look)), (found) => {
      queries = combine.checked ? [...queries, ...found] : found;
      list();
      invite();
    });
  }

  function list() {
    const drop = (query) => () => { queries = queries.filter((one) => one !== query); list(); };
    fill(sources, queries.map((query) => h("div", {},
      h("div", { class: "row spread" }, h("strong", {}, query.file.name), button("Remove", drop(query))), query.marker.element)));
    ready();
  }

  function ready() {
    find.disabled = !queries.length || queries.some((query) => !query.marker.eyes);
    refine.disabled = find.disabled || queries.length > 1;
  }

  const search = (show) => post("searches", form({
    images: queries.map((query) => query.file), eyes: queries.map((query) => query.marker.eyes.join()), show, ...settings(),
  }));

  function startRefining() {
    const [{ file, marker }] = queries;
    const begin = () => Promise.all([search(false), post("frame", form({ image: file, eyes: marker.eyes.join(), scale: 3 })).then(createImageBitmap)]);
    status.run("Keeping the original…", begin, ([original, bitmap]) => {
      const editor = refiner(original, bitmap, settings, () => { editor.remove(); searching.hidden = false; });
      searching.hidden = true;
      invite();
      view.append(editor);
    });
  }

  const find = h("button", { class: "primary", disabled: true }, "Search");
  const refine = button("Refine with a witness", startRefining, { disabled: true });
  const searching = h("div", { class: "columns" });
  const submit = (event) => {
    event.preventDefault();
    status.run("Searching…", () => search(true), (result) => fill(stage, resultView(result)));
  };
  fill(view, fill(searching,
    h("form", { class: "card", onsubmit: submit }, h("h1", {}, "Search"),
      dropZone(view, "Drop or paste a sketch.", "sketches", (files) => searching.hidden || take(files)), sources,
      check("Add further sketches of the same suspect", combine), row(find, refine),
      h("div", { class: "fields" }, field("Case", caseName), field("Operator", operator), field("Sex", sex), field("Age today", age),
        field("Other detail", column), field("Its value", wanted), field("Candidates", top)),
      h("fieldset", {}, h("legend", {}, "Leave out what the witness didn't see"), row(regions.map((one) => check(one.value, one))))),
    h("div", {}, status.element, stage)));
}
