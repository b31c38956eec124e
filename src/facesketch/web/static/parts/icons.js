// Line icons, each a path in a square of 24.
import { h } from "../core/render.js";

const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 9.8a3.2 3.2 0 1 0 .01 0",
  cases: "M3 6h7l2 2.5h9V19H3z",
  check: "m5 12.5 4.5 4.5L19 7",
  close: "m6 6 12 12M18 6 6 18",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19.5h14",
  draw: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  gallery: "M9 5a3.2 3.2 0 1 0 .01 0M3 20c0-7 12-7 12 0M16 5.2a3.2 3.2 0 0 1 0 6M18 15"
    + "c2 .8 3 2.5 3 5",
  info: "M12 3a9 9 0 1 0 .01 0M12 11v5.5M12 7.7v.1",
  left: "m14.5 5-7 7 7 7",
  minus: "M5 12h14",
  person: "M12 4a4 4 0 1 0 .01 0M4.5 21c0-8 15-8 15 0",
  picture: "M3 5h18v14H3zm0 11 5-5 5 5 3-3 5 5M16 8.5v.1",
  plus: "M5 12h14M12 5v14",
  right: "m9.5 5 7 7-7 7",
  search: "M10.5 4a6.5 6.5 0 1 0 .01 0M15.3 15.3 21 21",
  styles: "M20 3c-4 2-8 6-10 9.5l2 2C15.5 12 19 7 20 3M9 15c-4-1-3 4-6 5 4 1.5 8 0 6-5",
  whole: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
};

export function icon(name) {
  const drawing = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true };
  return h("svg", drawing, h("path", { d: PATHS[name] }));
}
