// Buttons and form controls. Each control takes `value` and `onchange(value)`, and any attributes.
import { h } from "../core/render.js";
import { icon } from "./icons.js";

/**
 * look: "primary", "danger" or "quiet", and "small".
 * action: an Action, while which the button does nothing.
 * A button without `onclick` submits its form.
 */
export function button(label, onclick, { look, icon: symbol, action, disabled, ...more } = {}) {
  const inactive = Boolean(disabled || action?.pending);
  return h(
    "button",
    {
      type: onclick ? "button" : "submit",
      class: ["button", look],
      // Unlike `disabled`, this leaves the keyboard's focus where it is.
      "aria-disabled": inactive || null,
      onclick: inactive ? (event) => event.preventDefault() : onclick,
      ...more,
    },
    symbol && icon(symbol),
    label,
  );
}

/** A button that shows only its icon. */
export function iconButton(label, symbol, onclick, more = {}) {
  const named = { "aria-label": label, title: label };
  return button(null, onclick, { look: "square", icon: symbol, ...named, ...more });
}

/** A link that looks like a button. */
export function linkButton(label, href, { look, icon: symbol, ...more } = {}) {
  return h("a", { class: ["button", look], href, ...more }, symbol && icon(symbol), label);
}

/** A form that calls `submit` and stays on the page. */
export function formOf(submit, props, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    submit();
  }
  return h("form", { ...props, onsubmit }, children);
}

function labelled(label, control) {
  return h("label", { class: "field" }, h("span", { class: "label" }, label), control);
}

export function textField(label, { value, onchange, ...more }) {
  const oninput = (event) => onchange(event.target.value);
  // Browsers would otherwise remember people's names, and offer them after their removal.
  const props = { type: "text", autocomplete: "off", value: value ?? "", oninput, ...more };
  return labelled(label, h("input", props));
}

export function textArea(label, { value, onchange, ...more }) {
  const oninput = (event) => onchange(event.target.value);
  return labelled(label, h("textarea", { value: value ?? "", oninput, ...more }));
}

export function slider(label, { value, onchange, ...more }) {
  const oninput = (event) => onchange(Number(event.target.value));
  return labelled(label, h("input", { type: "range", value, oninput, ...more }));
}

/** An option is a text, or `[value, label]`. */
const asPairs = (options) => options.map((one) => (Array.isArray(one) ? one : [one, one]));

export function select(label, options, { value, onchange, ...more }) {
  const items = asPairs(options).map(([own, text]) => h("option", { value: own }, text));
  const props = { value: value ?? "", onchange: (event) => onchange(event.target.value), ...more };
  return labelled(label, h("select", props, items));
}

export function checkbox(label, { value, onchange, ...more }) {
  const ticked = (event) => onchange(event.target.checked);
  const box = h("input", { type: "checkbox", checked: value, onchange: ticked, ...more });
  return h("label", { class: "check" }, box, h("span", {}, label));
}

/** A few options side by side, of which one is chosen. `name` must be unique in the page. */
export function choices(label, options, { value, onchange, name = label, look = "segments" }) {
  function item([own, text]) {
    const checked = String(own) === String(value ?? "");
    const radio = h("input", { type: "radio", name, checked, onchange: () => onchange(own) });
    return h("label", {}, radio, h("span", {}, text));
  }
  return h(
    "fieldset",
    { class: "field" },
    h("legend", { class: "label" }, label),
    h("div", { class: look }, asPairs(options).map(item)),
  );
}
