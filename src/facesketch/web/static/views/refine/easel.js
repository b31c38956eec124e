// Where a sitting's sketch is drawn on, by mouse, pen, finger or keyboard.
import { h } from "../../core/render.js";
import { HEIGHT, WIDTH } from "./canvas.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [KEY_STEP, LONG_KEY_STEP] = [4, 24]; // pixels
const USUAL_PRESSURE = 0.5;
const PEN_ERASER = 5; // the `button` of a pen's other end
const LABEL = "The sketch. Arrow keys move the tool, and Space puts it down or lifts it.";

/** `h(Easel, { sitting, tool, size })` */
export function Easel({ sitting }, onLeave) {
  const { canvas } = sitting;
  let pointer = null; // the one that draws; a palm that lands beside it is ignored
  let cursor = [WIDTH / 2, HEIGHT / 2];
  onLeave(lift);

  function lift() {
    pointer = null;
    if (canvas.isDrawing) sitting.add("edit", canvas.end());
  }

  function reading({ clientX, clientY, pointerType, pressure }) {
    const { left, top, width } = canvas.element.getBoundingClientRect();
    const point = [clientX - left, clientY - top].map((value) => (value * WIDTH) / width);
    return [point, pointerType === "pen" ? pressure : USUAL_PRESSURE];
  }

  function onpointermove(event) {
    if (event.pointerId !== pointer || !canvas.isDrawing) return;
    const between = event.getCoalescedEvents?.() ?? [];
    for (const one of between.length ? between : [event]) canvas.extend(...reading(one));
  }

  return ({ tool, size }) => {
    function onpointerdown(event) {
      if (sitting.isLocked || canvas.isDrawing || ![0, PEN_ERASER].includes(event.button)) return;
      event.currentTarget.setPointerCapture((pointer = event.pointerId));
      canvas.begin(...reading(event), event.button === PEN_ERASER ? "eraser" : tool, size);
    }

    function onkeydown(event) {
      if (!(event.key === " " || ARROWS[event.key])) return;
      event.preventDefault();
      if (pointer !== null || sitting.isLocked) return;
      if (event.key === " ") {
        if (event.repeat) return;
        if (canvas.isDrawing) lift();
        else canvas.begin(cursor, USUAL_PRESSURE, tool, size);
        return;
      }
      const step = event.shiftKey ? LONG_KEY_STEP : KEY_STEP;
      cursor = [WIDTH, HEIGHT].map((limit, axis) =>
        Math.min(Math.max(cursor[axis] + step * ARROWS[event.key][axis], 0), limit));
      if (canvas.isDrawing) canvas.extend(cursor, USUAL_PRESSURE);
    }

    const place = { left: `${(100 * cursor[0]) / WIDTH}%`, top: `${(100 * cursor[1]) / HEIGHT}%` };
    return h(
      "div",
      {
        class: ["drawing-board", sitting.isLocked && "locked", canvas.isDrawing && "drawing"],
        role: "application",
        tabindex: 0,
        "aria-label": LABEL,
        onpointerdown,
        onpointermove,
        onlostpointercapture: lift,
        onkeydown,
        onblur: () => pointer === null && lift(),
      },
      canvas.element,
      h("span", { class: "cursor", style: place }),
    );
  };
}
