// A picture in which the user picks a face, and moves two markers onto its eyes.
import { h, redraw } from "../core/render.js";
import { count } from "../core/text.js";
import { button, iconButton, select } from "./controls.js";
import { direction, distance, eyesText, facesOf, midpoint, pagesOf, parseEyes } from "./eyes.js";
import { hint, row } from "./layout.js";
import { ServerImage } from "./pictures.js";
import { Viewport } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MARKERS = [["Left eye", "L", "left"], ["Right eye", "R", "right"]];
const KEY_STEPS_ACROSS = 300; // presses of an arrow key that cross the window
const KEY_PAUSE_MS = 600; // keys move a marker at once, but report it only after this pause
const ZOOM_STEP = 1.6;
const WHEEL_EVENTS_A_STEP = 6;
// These are in eye distances.
const FACE_BOX = [2.6, 3.2];
const FACE_VIEW = 5;
const SMALL_FACE_VIEW = 9; // a picture wider than this opens zoomed in on its face

/**
 * `h(FacePicker, { key: seen.upload, seen, eyes, onchange })`
 *
 * seen: the answer of /api/uploads/ID.
 * eyes: the chosen eyes as text, or null.
 * onchange(eyes, number): `number` counts from 1 if a face was picked, and is missing if a marker
 *   was moved. `eyes` is null after turning to a page that has no face, or several.
 * boxes, onbox: boxes to show, as "X1,Y1,X2,Y2". With `onbox`, dragging draws one and does not pan.
 */
export function FacePicker(first, onLeave) {
  let props = first;
  let [page, view, frame] = [null, null, null];
  let moved = null; // where the markers are, until that has been reported
  let upright = [1, 0]; // the way from the left eye to the right one
  let [drag, keyTimer] = [null, null];
  onLeave(() => clearTimeout(keyTimer));

  const given = () => props.eyes && parseEyes(props.eyes);
  const isHere = (eyes) => Boolean(eyes) && parseEyes(eyes).page === page.page;

  function turnTo(number) {
    page = pagesOf(props.seen).find((one) => one.page === number) ?? props.seen;
    view = new Viewport(page.width, page.height);
    upright = [1, 0];
  }

  /** The markers' positions, or null while there are faces here and none is chosen. */
  function markers() {
    if (moved) return moved;
    if (isHere(props.eyes)) return given().points;
    const { width, height, faces } = page;
    return faces.length ? null : [[0.4 * width, 0.45 * height], [0.6 * width, 0.45 * height]];
  }

  const zoomToFace = (points) => view.show(midpoint(points), FACE_VIEW * distance(points));
  const zoom = (span) => view.show(markers() ? midpoint(markers()) : view.centre, span);

  /** The eyes that were found for the face which the markers are on, if they are on one. */
  function foundEyes() {
    const isUnderMarkers = ({ eyes }) => {
      const { points } = parseEyes(eyes);
      return isHere(eyes) && distance([midpoint(points), midpoint(markers())]) < distance(points);
    };
    return markers() && facesOf(props.seen).find(isUnderMarkers)?.eyes;
  }

  /** A pinch on a touchpad comes as a wheel event with the Control key. */
  function pinch(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(view.span * ZOOM_STEP ** (Math.sign(event.deltaY) / WHEEL_EVENTS_A_STEP));
  }

  function pick(eyes, number) {
    upright = direction(parseEyes(eyes).points);
    props.onchange(eyes, number);
  }

  function choosePage(number) {
    turnTo(Number(number));
    const faces = facesOf(props.seen);
    const here = faces.filter((face) => isHere(face.eyes));
    if (here.length === 1) pick(here[0].eyes, faces.indexOf(here[0]) + 1);
    else props.onchange(null);
  }

  function moveMarker(side, point) {
    moved = markers().with(side, view.inside(point));
  }

  /** Markers that were crossed change places, so that the face stays the same way up. */
  function report() {
    clearTimeout(keyTimer);
    if (!moved) return;
    const [x, y] = direction(moved);
    const points = x * upright[0] + y * upright[1] < 0 ? moved.toReversed() : moved;
    moved = null;
    props.onchange(eyesText(points, page.page));
    redraw();
  }

  function turnOver() {
    upright = upright.map((value) => -value);
    moved = markers();
    report();
  }

  function nudge(event, side) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const step = (view.span / KEY_STEPS_ACROSS) * (event.shiftKey ? 10 : 1);
    moveMarker(side, markers()[side].map((value, axis) => value + step * ARROWS[event.key][axis]));
    view.follow(moved[side]);
    clearTimeout(keyTimer);
    keyTimer = setTimeout(report, KEY_PAUSE_MS);
  }

  /** Drag the marker on `side`, or with null the picture. A marker moves by as much as the hand. */
  function beginDrag(event, side) {
    if (drag || event.button !== 0) return;
    event.stopPropagation();
    event.currentTarget.setPointerCapture(event.pointerId);
    const start = view.pointAt(event, frame);
    drag = { pointer: event.pointerId, side, start, from: markers()?.[side], box: null };
  }

  function continueDrag(event) {
    if (drag?.pointer !== event.pointerId) return;
    const point = view.pointAt(event, frame);
    const shift = point.map((value, axis) => value - drag.start[axis]);
    if (!moved && !shift.some(Boolean)) return;
    if (drag.side !== null) moveMarker(drag.side, drag.from.map((at, axis) => at + shift[axis]));
    else if (props.onbox) drag.box = boxBetween(view.inside(drag.start), view.inside(point));
    else view.show(view.centre.map((value, axis) => value - shift[axis]));
  }

  function endDrag(event) {
    if (drag?.pointer !== event.pointerId) return;
    if (drag.box) props.onbox(drag.box);
    drag = null;
    report();
  }

  function marker(point, side) {
    const [label, letter, look] = MARKERS[side];
    const handle = {
      type: "button",
      "aria-label": label,
      onpointerdown: (event) => beginDrag(event, side),
      onkeydown: (event) => nudge(event, side),
      onblur: report,
    };
    const ring = { class: ["eye", look], style: view.place(point) };
    return h("div", ring, h("button", handle, letter));
  }

  function faceBox(face, index) {
    const { points } = parseEyes(face.eyes);
    const size = FACE_BOX.map((side) => side * distance(points));
    const box = {
      type: "button",
      class: "face-box",
      style: view.place(midpoint(points), size),
      "aria-label": `Face ${index + 1}`,
      "aria-pressed": face.eyes === foundEyes(),
      onpointerdown: (event) => event.stopPropagation(),
      onclick: () => pick(face.eyes, index + 1),
    };
    return isHere(face.eyes) && h("button", box, h("span", {}, index + 1));
  }

  function drawnBox(text) {
    const [x1, y1, x2, y2] = text.split(",").map(Number);
    return h("div", { class: "drawn-box", style: view.place([x1, y1], [x2 - x1, y2 - y1]) });
  }

  function picture(faces) {
    const style = view.place([0, 0], view.size);
    const sharper = `uploads/${props.seen.upload}/pages/${page.page ?? 1}`;
    const listeners = {
      ref: (element) => (frame = element),
      onpointerdown: (event) => beginDrag(event, null),
      onwheel: pinch,
      onpointermove: continueDrag,
      onlostpointercapture: endDrag,
    };
    return h(
      "div",
      { class: ["window", view.zoomed && "zoomed", props.onbox && "boxing"], ...listeners },
      h("img", { src: page.preview, alt: props.seen.name, draggable: "false", style }),
      view.zoomed && page.shrunk && h(ServerImage, { path: sharper, alt: "", style }),
      [...(props.boxes ?? []), drag?.box].map((box) => box && drawnBox(box)),
      faces.length > 1 && !props.onbox && faces.map(faceBox),
      markers()?.map(marker),
    );
  }

  function tools() {
    const small = { look: "square small" };
    const found = foundEyes();
    const noMarkers = { disabled: !markers() };
    return row(
      iconButton("Zoom in", "plus", () => zoom(view.span / ZOOM_STEP), small),
      iconButton("Zoom out", "minus", () => zoom(view.span * ZOOM_STEP), small),
      iconButton("Show the whole picture", "whole", () => view.showAll(), small),
      iconButton("Zoom to the face", "person", () => zoomToFace(markers()), {
        ...small,
        ...noMarkers,
      }),
      button("Turn over", turnOver, {
        look: "small quiet",
        title: "For a face that is upside down",
        ...noMarkers,
      }),
      button("Reset", () => pick(found), {
        look: "small quiet",
        title: "Put the markers back where the eyes were found",
        disabled: !found || found === props.eyes,
      }),
    );
  }

  function advice(faces) {
    if (props.onbox) return "Drag across the part to leave out.";
    if (!page.faces.length) return "No face was found here. Move the two markers onto the eyes.";
    if (faces.length > 1) return `There are ${faces.length} faces. Pick one by its box.`;
    return "If a ring is off its eye, drag its letter or use the arrow keys.";
  }

  turnTo(given()?.page);
  if (isHere(props.eyes)) {
    const { points } = given();
    upright = direction(points);
    const isSmall = view.span > SMALL_FACE_VIEW * distance(points);
    if (isSmall && page.faces.length <= 1) zoomToFace(points);
  }

  return (latest) => {
    props = latest;
    const [pages, faces] = [pagesOf(props.seen), facesOf(props.seen)];
    const nameOf = (one) => `${one.page} (${count(one.faces.length, "face")})`;
    const names = pages.map((one) => [one.page, nameOf(one)]);
    return h(
      "div",
      { class: "face-picker" },
      pages.length > 1 && select("Page", names, { value: page.page, onchange: choosePage }),
      picture(faces),
      tools(),
      hint(advice(faces)),
    );
  };
}

function boxBetween(one, other) {
  const corner = (choose) => one.map((value, axis) => Math.round(choose(value, other[axis])));
  const [low, high] = [corner(Math.min), corner(Math.max)];
  return low.every((value, axis) => value < high[axis]) ? [...low, ...high].join() : null;
}
