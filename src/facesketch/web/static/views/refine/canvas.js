// The sketch's pixels, and the pencil, eraser and push brush that change them.

export const [WIDTH, HEIGHT] = [600, 750];
const PAPER_QUANTILE = 0.87; // the share of a sketch that is no lighter than its paper
const PUSH_SHARE = 0.6; // of the hand's movement; more would fold the picture over itself
const CHANNELS = 4;

const mix = (one, other, share) => one + share * (other - one);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The whole pixels within `reach` of some points, as [left, top, width, height]. */
function around(points, reach) {
  const [[left, right], [top, bottom]] = [WIDTH, HEIGHT].map((limit, axis) => {
    const values = points.map((point) => point[axis]);
    const low = clamp(Math.floor(Math.min(...values) - reach), 0, limit - 1);
    return [low, clamp(Math.ceil(Math.max(...values) + reach), low + 1, limit)];
  });
  return [left, top, right - left, bottom - top];
}

export class SketchCanvas {
  element = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  #context = this.element.getContext("2d", { willReadFrequently: true });
  #paper = 255;
  #stroke = null;

  get isDrawing() {
    return this.#stroke !== null;
  }

  show(bitmap) {
    this.#stroke = null;
    this.#context.drawImage(bitmap, 0, 0);
    const levels = this.#levels([0, 0, WIDTH, HEIGHT]).sort();
    this.#paper = levels[Math.floor(levels.length * PAPER_QUANTILE)];
  }

  /** `tool` is "pencil", "eraser" or "push", `size` runs from 1 to 10, and `pressure` to 1. */
  begin(point, pressure, tool, size) {
    const reach = { pencil: size + 2, eraser: 4 * size + 2, push: 30 + 10 * size }[tool];
    this.#stroke = { tool, size, reach, points: [point] };
    this.extend(point, pressure);
  }

  extend(point, pressure) {
    const { tool, points } = this.#stroke;
    if (tool === "push") this.#push(points.at(-1), point);
    else this.#line(points.at(-1), point, pressure);
    points.push(point);
  }

  /** Ends the stroke. Returns the part of the picture that it touched, as the server takes it. */
  end() {
    const box = around(this.#stroke.points, this.#stroke.reach);
    this.#stroke = null;
    const letters = Array.from(this.#levels(box), (level) => String.fromCharCode(level));
    return { left: box[0], top: box[1], width: box[2], pixels: btoa(letters.join("")) };
  }

  /** Put back a part that `end` returned. */
  paste({ left, top, width, pixels }) {
    const levels = Uint8Array.from(atob(pixels), (letter) => letter.charCodeAt(0));
    this.#put(levels, left, top, width);
  }

  #levels(box) {
    const { data } = this.#context.getImageData(...box);
    return new Uint8Array(data.length / CHANNELS).map((_, index) => data[CHANNELS * index]);
  }

  #put(levels, left, top, width) {
    const image = new ImageData(width, levels.length / width);
    image.data.fill(255);
    levels.forEach((level, at) => image.data.fill(level, CHANNELS * at, CHANNELS * at + 3));
    this.#context.putImageData(image, left, top);
  }

  #line(from, to, pressure) {
    const { tool, size } = this.#stroke;
    const isEraser = tool === "eraser";
    const grey = isEraser ? this.#paper : Math.round(130 - 110 * pressure);
    const context = this.#context;
    context.save();
    Object.assign(context, {
      lineCap: "round",
      lineWidth: isEraser ? 7 * size : size * (0.5 + pressure),
      strokeStyle: `rgb(${grey} ${grey} ${grey})`,
      // A light pencil stroke must not lighten the dark ones that it crosses.
      globalCompositeOperation: isEraser ? "source-over" : "darken",
    });
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(to[0] + 0.01, to[1]); // a line of no length would leave no dot
    context.stroke();
    context.restore();
  }

  /** Drag the pixels under the brush along, most at its centre. */
  #push(from, to) {
    const { reach } = this.#stroke;
    const moved = [to[0] - from[0], to[1] - from[1]];
    const share = PUSH_SHARE * Math.min(1, reach / (1 + Math.hypot(...moved)));
    const box = around([to], reach);
    const [left, top, width, height] = box;
    const before = this.#levels(box);
    const at = (x, y) => before[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
    const after = before.map((level, index) => {
      const [x, y] = [index % width, Math.floor(index / width)];
      const distance = Math.hypot(left + x - to[0], top + y - to[1]) / reach;
      if (distance >= 1) return level;
      const pull = share * (1 - distance ** 2) ** 2;
      const [sourceX, sourceY] = [x - pull * moved[0], y - pull * moved[1]];
      const [column, line] = [Math.floor(sourceX), Math.floor(sourceY)];
      const along = (own) => mix(at(column, own), at(column + 1, own), sourceX - column);
      return Math.round(mix(along(line), along(line + 1), sourceY - line));
    });
    this.#put(after, left, top, width);
  }
}
