// Building elements. Strings only ever become text nodes, so users' text stays text.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const check = (label, control) => h("label", { class: "check" }, control, label);
export const checkbox = (attributes = {}) => h("input", { type: "checkbox", ...attributes });
export const row = (...children) => h("div", { class: "row" }, children);
export const empty = (title, ...more) => h("div", { class: "empty" }, h("h2", {}, title), more.map((line) => h("p", {}, line)));
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export function select(options, onchange = () => {}) {
  return setOptions(h("select", { onchange }), options);
}

export function setOptions(control, options) {
  const chosen = control.value;
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  fill(control, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
  return control;
}

export function lines(title, items, open = false) {
  const shown = items.slice(0, 500);
  return items.length > 0 && h("details", { open }, h("summary", {}, `${title} (${items.length})`),
    h("ul", {}, shown.map((item) => h("li", {}, item))),
    items.length > shown.length && button("Save the whole list", () => save(new Blob([items.join("\n")]), `${title}.txt`)));
}

export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() },
    h("div", { class: "row spread" }, h("h2", {}, title), button("Close", () => element.close())), children);
  document.body.append(element);
  element.showModal();
  return element;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** An image of a blob, or of the promise of one. */
export function picture(blob, alt) {
  const image = h("img", { alt, class: "loading", draggable: "false" });
  Promise.resolve(blob).then((loaded) => {
    image.src = URL.createObjectURL(loaded);
    return image.decode().finally(() => URL.revokeObjectURL(image.src));
  }).catch(() => { image.alt = "Not available"; }).finally(() => image.classList.remove("loading"));
  return image;
}

/** A line that shows what is under way, and then what went wrong. Only the newest task may finish. */
export class Status {
  element = h("p", { class: "status", role: "status" });
  #turn = 0;

  say(text = "", kind = "") {
    this.element.className = `status ${kind}`;
    this.element.textContent = text;
  }

  async run(label, work, then = () => {}) {
    const turn = ++this.#turn;
    this.say(label, "busy");
    try {
      const result = await work();
      if (turn !== this.#turn) return;
      this.say();
      await then(result);
    } catch (error) {
      if (turn === this.#turn) this.say(error.message, "error");
    }
  }
}
