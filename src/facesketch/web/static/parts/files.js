// Getting files from the user: by chooser, drop, paste or camera.
import { get } from "../core/api.js";
import { h, redraw } from "../core/render.js";
import { Action } from "../core/task.js";
import { count } from "../core/text.js";
import { Camera } from "./camera.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icons.js";
import { row } from "./layout.js";
import { status } from "./status.js";

export const PICTURES = "image/*,.heic,.heif,.hif,.jp2,.j2k,.jpf,.mpo,.pgm,.tif,.tiff,.pdf,"
  + ".an2,.eft,.nist";
export const TABLES = ".csv,.xlsx,.tsv,.txt";
const STARTER_FACES = 32;
let lastStarter = 2;

/** A button that opens the system's chooser, and gives the chosen files to `take`. */
export function fileButton(label, take, { look, icon: symbol, ...attributes } = {}) {
  function onchange({ target }) {
    // A folder's files are named by their path in it, so that equal names stay apart.
    const named = (file) => new File([file], file.webkitRelativePath || file.name);
    const files = [...target.files].map(named);
    target.value = "";
    if (files.length) take(files);
  }
  const open = (event) => event.currentTarget.nextElementSibling.click();
  return [
    button(label, open, { look, icon: symbol }),
    h("input", { type: "file", hidden: true, "aria-label": label, onchange, ...attributes }),
  ];
}

/** A titled place for files. Each of its `choosers` is a label, and the attributes of its input. */
export function fileSlot(title, choosers, { value: files, onchange }) {
  const chosen = files.length === 1 ? files[0].name : count(files.length, "file");
  const clear = () => onchange([]);
  return h(
    "div",
    { class: "file-slot", role: "group", "aria-label": title },
    h("span", { class: "label" }, title),
    row(choosers.map(([label, input]) => fileButton(label, onchange, { look: "small", ...input }))),
    files.length > 0 && h(
      "div",
      { class: "chosen" },
      icon("check"),
      h("span", {}, chosen),
      iconButton(`Clear ${title.toLowerCase()}`, "close", clear, { look: "square quiet small" }),
    ),
  );
}

/**
 * `h(PictureSource, { title, starters, take })` invites a picture, and gives `take` a list of
 * files. While it is in the page, files may be dropped or pasted anywhere.
 *
 * starters: "photos" or "sketches". multiple: the chooser takes several files.
 * compact: only the buttons show.
 */
export function PictureSource(first, onLeave) {
  let { take } = first;
  let [filming, dragging] = [false, false];
  const fetching = new Action({ quiet: true });

  function offer(event, files) {
    if (!files.length || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    take([...files]);
  }

  const listeners = {
    dragover: () => (dragging = true),
    dragleave: () => (dragging = false),
    drop(event) {
      dragging = false;
      offer(event, event.dataTransfer.files);
    },
    paste: (event) => offer(event, event.clipboardData.files),
  };
  for (const [name, listener] of Object.entries(listeners)) {
    const heard = (event) => {
      listener(event);
      redraw();
    };
    addEventListener(name, heard);
    onLeave(() => removeEventListener(name, heard));
  }

  function takeStarter(kind) {
    const number = (lastStarter = (lastStarter % STARTER_FACES) + 1);
    fetching.run(
      (options) => get(`starter/${kind}/${number}`, options),
      (blob) => take([new File([blob], `starter ${number}.jpg`)]),
    );
  }

  return ({ title, starters, multiple, compact, children, ...props }) => {
    take = props.take;
    const look = compact ? "small" : null;
    const chooser = { look: look ?? "primary", accept: PICTURES, multiple };
    return h(
      "div",
      { class: ["source", compact ? "compact" : "empty", dragging && "dragging"] },
      !compact && [icon("picture"), h("h2", {}, title), children],
      row(
        fileButton("Choose a file", take, chooser),
        button("Camera", () => (filming = true), { look }),
        button("Try a starter face", () => takeStarter(starters), { look, action: fetching }),
      ),
      status(fetching, "Fetching…"),
      filming && h(Camera, { take, onclose: () => (filming = false) }),
    );
  };
}

// A file dropped beside its target would otherwise replace the whole page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
