// Images from the server. They are fetched with the token, so that it appears in no URL.
import { get } from "../core/api.js";
import { h } from "../core/render.js";
import { Query } from "../core/task.js";

/** `h(BlobImage, { blob, alt, ... })` shows a blob, and frees it afterwards. */
export function BlobImage(_, onLeave) {
  let [shown, src] = [null, null];
  onLeave(() => URL.revokeObjectURL(src));
  return ({ blob, children: _none, ...attributes }) => {
    if (blob !== shown) {
      URL.revokeObjectURL(src);
      [shown, src] = [blob, URL.createObjectURL(blob)];
    }
    return h("img", { src, draggable: "false", ...attributes });
  };
}

/** `h(ServerImage, { path, alt, ... })` shows the image at a path of the API, and never another. */
export function ServerImage(_, onLeave) {
  const image = new Query(get);
  onLeave(() => image.abandon());
  return ({ path, children: _none, ...attributes }) => {
    const blob = image.ask(path ?? null).current;
    if (blob) return h(BlobImage, { blob, ...attributes });
    const missing = (image.error || !path) && "No picture";
    const props = { class: ["placeholder", attributes.class], style: attributes.style };
    return h("span", { ...props, title: image.error?.message }, missing);
  };
}

/** An enrolled photo, by its number. */
export function portrait(photo, alt = "") {
  return h(ServerImage, { path: photo ? `photos/${photo}` : null, alt, class: "portrait" });
}
