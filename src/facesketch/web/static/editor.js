// A canvas with a pencil, an eraser, a push brush and undo, for mouse, pen or finger.
import { h } from "./dom.js";

const UNDO_STEPS = 40;

export class Editor {
  tool = "pencil";
  size = 3;
  #history = [];
  #last = null;

  constructor(bitmap, changed) {
    this.changed = changed;
    this.canvas = h("canvas", { width: bitmap.width, height: bitmap.height, role: "img", "aria-label": "The sketch being edited" });
    this.context = this.canvas.getContext("2d", { willReadFrequently: true });
    this.context.drawImage(bitmap, 0, 0);
    this.paper = paperOf(this.#pixels());
    this.canvas.addEventListener("pointerdown", (event) => this.#begin(event));
    this.canvas.addEventListener("pointermove", (event) => this.#extend(event));
    this.canvas.addEventListener("lostpointercapture", () => {
      this.#last = null;
      changed();
    });
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  undo() {
    if (!this.canUndo || this.#last) return;
    this.context.putImageData(this.#history.pop(), 0, 0);
    this.changed();
  }

  blob() {
    return new Promise((resolve) => this.canvas.toBlob(resolve));
  }

  #pixels() {
    return this.context.getImageData(0, 0, this.canvas.width, this.canvas.height);
  }

  #point(event) {
    const box = this.canvas.getBoundingClientRect();
    const scale = this.canvas.width / box.width;
    return [(event.clientX - box.left) * scale, (event.clientY - box.top) * scale];
  }

  #begin(event) {
    if (this.#last || event.button > 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.#history = [...this.#history.slice(1 - UNDO_STEPS), this.#pixels()];
    this.#last = this.#point(event);
    this.#extend(event);
  }

  #extend(event) {
    if (!this.canvas.hasPointerCapture(event.pointerId)) return;
    const point = this.#point(event);
    if (this.tool === "push") this.#push(this.#last, point);
    else this.#line(this.#last, point, event.pointerType === "pen" ? event.pressure : 0.5);
    this.#last = point;
  }

  #line(from, to, pressure) {
    const erasing = this.tool === "eraser";
    const grey = erasing ? this.paper : 130 - 110 * pressure;
    Object.assign(this.context, {
      lineCap: "round",
      lineWidth: erasing ? 7 * this.size : this.size * (0.5 + pressure),
      strokeStyle: `rgb(${grey} ${grey} ${grey})`,
    });
    this.context.beginPath();
    this.context.moveTo(...from);
    this.context.lineTo(to[0] + 0.01, to[1]);
    this.context.stroke();
  }

  /** Drag the pixels under the brush along, most at its centre. */
  #push(from, to) {
    const radius = 30 + 10 * this.size;
    const { width, height } = this.canvas;
    const [before, after] = [this.#pixels().data, this.#pixels()];
    // A longer step would fold the picture over itself.
    const share = 0.6 * Math.min(1, radius / (1 + Math.hypot(to[0] - from[0], to[1] - from[1])));
    const at = (x, y) => before[4 * (Math.min(Math.max(y, 0), height - 1) * width + Math.min(Math.max(x, 0), width - 1))];
    for (let y = Math.max(0, Math.ceil(to[1] - radius)); y < Math.min(height, to[1] + radius); y++) {
      for (let x = Math.max(0, Math.ceil(to[0] - radius)); x < Math.min(width, to[0] + radius); x++) {
        const pull = share * Math.max(0, 1 - ((x - to[0]) ** 2 + (y - to[1]) ** 2) / radius ** 2) ** 2;
        if (!pull) continue;
        const [sx, sy] = [x - pull * (to[0] - from[0]), y - pull * (to[1] - from[1])];
        const [left, top] = [Math.floor(sx), Math.floor(sy)];
        const along = (line) => at(left, line) + (sx - left) * (at(left + 1, line) - at(left, line));
        after.data.fill(along(top) + (sy - top) * (along(top + 1) - along(top)), 4 * (y * width + x), 4 * (y * width + x) + 3);
      }
    }
    this.context.putImageData(after, 0, 0);
  }
}

function paperOf({ data }) {
  const levels = data.filter((_, index) => index % 400 === 0).sort();
  return levels[Math.floor(levels.length * 0.87)];
}
