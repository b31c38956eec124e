// The page's frame: its header, and the view that the address names.
import { address, go, lastIn, link } from "./core/address.js";
import { h, mount } from "./core/render.js";
import { operator, server, serverState } from "./core/session.js";
import { count } from "./core/text.js";
import { button } from "./parts/controls.js";
import { icon } from "./parts/icons.js";
import { preferences } from "./parts/preferences.js";
import { status } from "./parts/status.js";
import { VIEWS } from "./views/index.js";

let choosingPreferences = false;

function navigation(current) {
  function item({ name, title, icon: symbol }) {
    const isCurrent = name === (current.under ?? current.name);
    // From elsewhere, a view opens where it was left. From inside, its link leads to its start.
    const href = isCurrent ? link(name) : lastIn(name);
    return h("a", { href, "aria-current": isCurrent ? "page" : null }, icon(symbol), title);
  }
  const listed = VIEWS.filter((view) => !view.under);
  return h("nav", { class: "views", "aria-label": "Views" }, listed.map(item));
}

function about() {
  const { gallery, people, login, working } = server();
  const size = count(people, "person", "people");
  const name = operator() ?? login;
  return [
    working.length > 0 && h("span", { class: "spinner", role: "img", "aria-label": "A job runs" }),
    h("span", { class: "about" }, `${gallery ?? "Starter faces"} · ${size}`),
    button(h("span", {}, name), () => (choosingPreferences = true), {
      look: "quiet operator",
      icon: "person",
      "aria-label": `Preferences of ${name}`,
    }),
  ];
}

function page() {
  const { view: name, path, fields } = address();
  const view = VIEWS.find((one) => one.name === name) ?? VIEWS[0];
  const ready = serverState.ask().value !== undefined;
  document.title = `${view.title} · facesketch`;
  return [
    h(
      "header",
      {},
      h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "facesketch"),
      navigation(view),
      ready && about(),
    ),
    h(
      "main",
      { "data-view": view.name },
      !ready && status(serverState, "Starting…"),
      ready && h(view.component, { path, fields }),
      choosingPreferences && preferences(() => (choosingPreferences = false)),
    ),
  ];
}

if (!address().view) go(VIEWS[0].name, {}, { replace: true });
mount(document.body, page);
