// The part of a picture that shows in a square window, which can be zoomed and panned.

const SMALLEST_SPAN = 40; // pixels of the picture across the window

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${100 * share}%`;

export class Viewport {
  constructor(width, height) {
    this.size = [width, height];
    this.showAll();
  }

  get widest() {
    return Math.max(...this.size);
  }

  get zoomed() {
    return this.span < this.widest;
  }

  showAll() {
    this.show([0, 0], this.widest);
  }

  /** Show `span` pixels around `centre`, or as near to that as the picture's edges allow. */
  show(centre, span = this.span) {
    this.span = clamp(span, Math.min(SMALLEST_SPAN, this.widest), this.widest);
    const half = this.span / 2;
    this.centre = this.size.map((side, axis) =>
      side <= this.span ? side / 2 : clamp(centre[axis], half, side - half));
  }

  /** Pan just far enough for `point` to be well inside the window. */
  follow(point) {
    const reach = 0.4 * this.span;
    this.show(point.map((value, axis) => clamp(this.centre[axis], value - reach, value + reach)));
  }

  /** The nearest point that is in the picture. */
  inside(point) {
    return point.map((value, axis) => clamp(value, 0, this.size[axis]));
  }

  /** The picture's point under a pointer event, where `element` is the window. */
  pointAt(event, element) {
    const { left, top, width } = element.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / width];
    return shares.map((share, axis) => this.centre[axis] + (share - 0.5) * this.span);
  }

  /** The style that puts an element at a point of the picture, with a size in its pixels. */
  place(point, size = null) {
    const [left, top] = point.map((value, axis) => 0.5 + (value - this.centre[axis]) / this.span);
    const [width, height] = size?.map((side) => percent(side / this.span)) ?? [];
    return { left: percent(left), top: percent(top), width, height };
  }
}
