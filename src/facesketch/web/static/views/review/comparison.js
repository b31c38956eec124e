// A sketch beside a candidate, at full size and with all of their photos.
import { h } from "../../core/render.js";
import { capitalised } from "../../core/text.js";
import { choices, slider } from "../../parts/controls.js";
import { row } from "../../parts/layout.js";
import { ServerImage, portrait } from "../../parts/pictures.js";
import { notice } from "../../parts/status.js";
import { sketchPicture } from "../search/sketch-picture.js";

const MODES = [["beside", "Side by side"], ["over", "Overlaid"], ["drawn", "As a sketch"]];
const large = (path, alt) => h(ServerImage, { path, alt, class: "portrait" });

/** `h(Comparison, { person, queries })`, where `queries` counts the sketches that were combined. */
export function Comparison() {
  let [mode, share, place] = ["beside", 50, 0];
  let chosen = null; // the number of a photo

  function sketch({ lead }, alt) {
    if (place === 0) return sketchPicture(lead.sketch, lead.version, alt);
    return large(`searches/${lead.search}/queries/${place}`, alt);
  }

  function candidate(person, photo) {
    const isFace = photo.kind === "face";
    const wasMatched = photo.number === person.lead.photo;
    const role = wasMatched ? "The photo that was matched" : "Another photo";
    if (mode === "drawn" && isFace) {
      return [
        large(`photos/${photo.number}/sketch`, "The candidate, drawn"),
        "A model-drawn sketch of the photo",
      ];
    }
    const picture = large(`photos/${photo.number}?scale=3`, "The candidate");
    const over = mode === "over" && isFace
      && h("div", { class: "overlay", style: { opacity: share / 100 } }, sketch(person, ""));
    return [[picture, over], isFace ? role : capitalised(photo.kind)];
  }

  function thumbnail(photo, index, shown) {
    const props = {
      key: photo.number,
      type: "button",
      "aria-label": `Photo ${index + 1}`,
      "aria-pressed": photo === shown,
      onclick: () => (chosen = photo.number),
    };
    return h("button", props, portrait(photo.number));
  }

  const figure = (picture, caption) =>
    h("figure", {}, h("div", { class: "pane" }, picture), h("figcaption", {}, caption));

  return ({ person, queries }) => {
    const { photos, lead } = person;
    const shown = photos.find(({ number }) => number === chosen) ?? photos[0];
    if (place >= queries) place = 0;
    const places = Array.from({ length: queries }, (_, index) => [index, String(index + 1)]);
    return h(
      "div",
      { class: "stack" },
      person.photo_removed && notice("caution", "The photo that was matched has been removed."),
      h(
        "div",
        { class: "comparison" },
        figure(sketch(person, "The sketch"), `Sketch ${lead.sketch}, version ${lead.version}`),
        shown && figure(...candidate(person, shown)),
      ),
      row(
        choices("Compare", MODES, { value: mode, onchange: (value) => (mode = value) }),
        mode === "over" && slider(
          "Share of the sketch",
          { value: share, onchange: (value) => (share = value) },
        ),
        queries > 1 && choices(
          "Sketch",
          places,
          { value: place, onchange: (value) => (place = value) },
        ),
        photos.length > 1 && h(
          "div",
          { class: "thumbnails", role: "group", "aria-label": "Their photos" },
          photos.map((photo, index) => thumbnail(photo, index, shown)),
        ),
      ),
    );
  };
}
