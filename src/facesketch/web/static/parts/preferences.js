// The dialog for who is at work, and for the theme.
import { h } from "../core/render.js";
import { operator, server, setOperator } from "../core/session.js";
import { button, choices, textField } from "./controls.js";
import { Dialog } from "./dialog.js";
import { hint } from "./layout.js";

const THEMES = [["", "As the system"], ["light", "Light"], ["dark", "Dark"]];

function setTheme(theme) {
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}

setTheme(localStorage.getItem("theme") ?? "");

export function preferences(onclose) {
  const name = { value: operator(), onchange: setOperator, placeholder: server().login };
  return h(
    Dialog,
    { title: "Preferences", onclose, footer: button("Done", onclose, { look: "primary" }) },
    textField("Your name", { ...name, autofocus: true }),
    hint("It signs your searches, reviews and changes to the gallery."),
    choices("Theme", THEMES, { value: localStorage.getItem("theme"), onchange: setTheme }),
    hint("Programs can do all that this page does: see ", h("a", { href: "docs" }, "the API"), "."),
  );
}
