// Draw: a picture becomes a sketch, or a sketch a photo.
//
// The address holds the upload's ID, the settings, the chosen face's number as `face`, and eyes
// that the user placed as `eyes1`, `eyes2` and so on.
import { address, amend, goOnReturn, lastFieldsIn } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { facesQuery, uploadPicture } from "../../core/uploads.js";
import { button, iconButton } from "../../parts/controls.js";
import { facesOf } from "../../parts/eyes.js";
import { FacePicker } from "../../parts/face-picker.js";
import { PICTURES, PictureSource, fileButton } from "../../parts/files.js";
import { empty, hint, row } from "../../parts/layout.js";
import { status } from "../../parts/status.js";
import { result } from "./result.js";
import { settingsFrom, settingsPanel } from "./settings.js";

const NO_FACE = "none";
const uploading = new Action({ newestWins: true, quiet: true });

/** The address's fields, without those that belong to its picture, as a witness's colours do. */
function settingsOnly(fields) {
  const isSetting = ([name]) => !/^(upload|mask|skin|hair|face|eyes\d+)$/.test(name);
  return fields.upload ? Object.fromEntries(Object.entries(fields).filter(isSetting)) : fields;
}

function take([file]) {
  uploading.run(
    (options) => uploadPicture(file, options),
    (upload) => goOnReturn("draw", { ...settingsOnly(lastFieldsIn("draw")), upload }),
  );
}

/** The eyes of every face, with those that the user placed, and the number of the chosen one. */
function chosenFaces(seen, fields) {
  const found = facesOf(seen);
  // One more than were found, for a face that is marked wholly by hand.
  const every = [...found, {}].map(({ eyes }, index) => fields[`eyes${index + 1}`] ?? eyes);
  const number = fields.face === NO_FACE ? every.length : Number(fields.face ?? 1);
  const eyes = fields.face === NO_FACE ? null : every[number - 1];
  return { every: every.filter(Boolean), number, eyes, looksDrawn: found[number - 1]?.drawn };
}

export function DrawView() {
  const faces = facesQuery();
  const [closing, masking] = [new Action({ quiet: true }), new Action({ quiet: true })];

  function picture(seen, fields) {
    const { eyes, number } = chosenFaces(seen, fields);
    function onchange(changed, picked) {
      if (picked) amend({ face: picked });
      else if (changed) amend({ face: number, [`eyes${number}`]: changed });
      else amend({ face: NO_FACE });
    }
    const close = () => closing.run(
      (options) => call("DELETE", `uploads/${seen.upload}`, null, options),
      () => goOnReturn("draw", settingsOnly(fields), { replace: true }),
    );
    return h(
      "section",
      { class: "draw-picture card stack tight", "aria-label": "Your picture" },
      h(
        "div",
        { class: "picture-name" },
        h("h3", {}, seen.name),
        iconButton("Close this picture", "close", close, { look: "square quiet small" }),
      ),
      status(closing),
      h(FacePicker, { key: seen.upload, seen, eyes, onchange }),
      h(PictureSource, { starters: "photos", take, compact: true }),
    );
  }

  function maskControl({ upload, mask }) {
    const takeMask = ([file]) => masking.run(
      (options) => uploadPicture(file, options),
      (id) => address().fields.upload === upload && amend({ mask: id }),
    );
    const chooser = fileButton("Use a mask…", takeMask, { look: "small", accept: PICTURES });
    const remover = button("Take the mask off", () => amend({ mask: null }), { look: "small" });
    return upload && [
      row(mask ? remover : chooser, hint("Its white part is drawn.")),
      status(masking, "Uploading…"),
    ];
  }

  function outcome(seen, fields) {
    const { every, eyes, looksDrawn } = chosenFaces(seen, fields);
    const { settings, show } = settingsFrom(fields, looksDrawn);
    const drawn = settings.framing === "original" ? every : [eyes].filter(Boolean);
    if (drawn.length) return result(seen, { ...settings, upload: seen.upload, eyes: drawn }, show);
    return every.length
      ? empty("person", "Pick a face", "Choose one, and it will be drawn.")
      : empty("person", "No face was found", "Move the two markers onto the eyes to draw it.");
  }

  /** It stays while a picture is on its way, so that another can still take that one's place. */
  function invitation(waiting) {
    return h(
      PictureSource,
      { title: "Drop or paste a photo or a sketch", starters: "photos", take, compact: waiting },
      h("p", {}, "A photo becomes a drawing, and a sketch a photo. It all stays on this computer."),
    );
  }

  return ({ fields }) => {
    // While a new picture is on its way, nothing is drawn of the old one or offered for download.
    const seen = faces.ask(uploading.pending ? null : fields.upload ?? null).current;
    const waiting = uploading.pending || faces.pending;
    const chosen = seen && chosenFaces(seen, fields);
    return h(
      "div",
      { class: ["draw", seen && "has-picture", seen && !chosen.eyes && "needs-eyes"] },
      h(
        "div",
        { class: "draw-settings card stack" },
        h("h1", {}, "Draw"),
        settingsPanel(fields, chosen?.looksDrawn, maskControl(fields)),
      ),
      h(
        "div",
        { class: "draw-stage stack" },
        status(uploading, "Uploading…"),
        status(faces, "Looking for faces…"),
        seen && outcome(seen, fields),
        !seen && invitation(waiting),
      ),
      seen && picture(seen, fields),
    );
  };
}
