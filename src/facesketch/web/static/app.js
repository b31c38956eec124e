import { shared } from "./api.js";
import { count, empty, fill, h } from "./dom.js";
import { drawView } from "./draw.js";
import { galleryView } from "./gallery.js";
import { logView } from "./log.js";
import { searchView } from "./search.js";
import { stylesView } from "./styles.js";

const main = document.querySelector("main");
// Each builds its view, and may return what to do whenever the view is opened.
const BUILDERS = { draw: drawView, search: searchView, gallery: galleryView, styles: stylesView, log: logView };

function start() {
  const views = Object.entries(BUILDERS).map(([name, build]) => {
    const element = h("section", { "data-view": name, hidden: true });
    return { name, element, opened: build(element) };
  });
  fill(main, views.map((view) => view.element));
  shared.addEventListener("change", () => fill(document.querySelector("#about"),
    `${shared.gallery ?? "Starter faces"} · ${count(shared.people, "person", "people")} · `, h("a", { href: "docs" }, "API")));
  shared.dispatchEvent(new Event("change"));

  function route() {
    const current = views.find((view) => `#${view.name}` === location.hash) ?? views[0];
    for (const view of views) {
      view.element.hidden = view !== current;
      document.querySelector(`nav a[href="#${view.name}"]`).ariaCurrent = view === current ? "page" : null;
    }
    current.opened?.();
  }
  addEventListener("hashchange", route);
  route();
}

shared.refresh().then(start, (error) => fill(main, empty("This page cannot start", error.message)));
