// A stored version of a sketch, with the regions that are left out tinted.
import { get, withFields } from "../../core/api.js";
import { h } from "../../core/render.js";
import { save } from "../../core/saving.js";
import { button } from "../../parts/controls.js";
import { ServerImage } from "../../parts/pictures.js";

const FRAME = [200, 250];

export const versionPath = (sketch, version) => `sketches/${sketch}/versions/${version}`;

export function sketchPicture(sketch, version, alt, hide = []) {
  const path = withFields(versionPath(sketch, version), { hide });
  return h(ServerImage, { path, alt, class: "portrait" });
}

/** The file comes from the server, which writes into it whether candidates had been seen. */
export function saveButton(action, sketch, version, more = {}) {
  const download = () => action.run(
    (options) => get(versionPath(sketch, version), options),
    (blob) => save(blob, `sketch-${sketch}-version-${version}.png`),
  );
  return button("Save the sketch", download, { look: "small", icon: "download", action, ...more });
}

/** `h(BoxDrawer, { onbox }, picture)`: with `onbox`, dragging draws a region in the frame. */
export function BoxDrawer() {
  let [start, end] = [null, null];

  function pointAt({ currentTarget, clientX, clientY }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share, axis) => Math.round(Math.min(Math.max(share, 0), 1) * FRAME[axis]));
  }

  const corner = (choose) => start.map((value, axis) => choose(value, end[axis]));

  function outline() {
    const [low, high] = [corner(Math.min), corner(Math.max)];
    const share = (length, axis) => `${(100 * length) / FRAME[axis]}%`;
    const [left, top] = low.map(share);
    const [width, height] = high.map((value, axis) => share(value - low[axis], axis));
    return h("div", { class: "outline", style: { left, top, width, height } });
  }

  return ({ onbox, children }) => {
    const listeners = onbox && {
      onpointerdown(event) {
        event.currentTarget.setPointerCapture(event.pointerId);
        start = end = pointAt(event);
      },
      onpointermove: (event) => start && (end = pointAt(event)),
      onlostpointercapture() {
        const hasArea = start?.every((value, axis) => value !== end[axis]);
        if (hasArea) onbox(`frame:${[...corner(Math.min), ...corner(Math.max)]}`);
        start = null;
      },
    };
    const props = { class: ["box-drawer", onbox && "boxing"], ...listeners };
    return h("div", props, children, start && outline());
  };
}
