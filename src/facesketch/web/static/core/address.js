// The address names the work on show, as in #draw?upload=4f2a&size=print or #gallery/people/12.
//
// Browsers keep addresses in their history, so these hold numbers and settings, and never names.
import { withFields } from "./api.js";
import { redraw } from "./render.js";

/** The present address: `view` is its first word, `path` the rest, and `fields` its settings. */
export function address() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const [view, ...path] = place.split("/");
  return { view, path, place, fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** For an `href`: `link("gallery/history", { before: 40 })`. */
export const link = (place, fields = {}) => `#${withFields(place, fields)}`;

/** Go to other work. Back returns to this, unless it is `replace`d. */
export function go(place, fields = {}, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(place, fields));
  moved();
}

/** Change some of the present address's fields, where null takes one out. */
export function amend(changes) {
  const { place, fields } = address();
  go(place, { ...fields, ...changes }, { replace: true });
}

/** Where this tab last was in a view, so that a look at another view loses nothing. */
export const lastIn = (view) => sessionStorage.getItem(`address:${view}`) ?? link(view);

/** The fields of that address. */
export function lastFieldsIn(view) {
  return Object.fromEntries(new URLSearchParams(lastIn(view).split("?")[1]));
}

/** As `go`, for work that ends later: if the user has left its view, it waits for their return. */
export function goOnReturn(place, fields = {}, options = {}) {
  const [view] = place.split("/");
  if (address().view === view) go(place, fields, options);
  else sessionStorage.setItem(`address:${view}`, link(place, fields));
}

let placeOnShow = address().place;

function moved() {
  const { view, place } = address();
  sessionStorage.setItem(`address:${view}`, location.hash);
  if (place !== placeOnShow) scrollTo(0, 0);
  placeOnShow = place;
  redraw();
}

addEventListener("hashchange", moved);
moved();
