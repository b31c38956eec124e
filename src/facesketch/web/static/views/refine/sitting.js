// A sitting's picture and its steps, each of which goes to the server as soon as it is made.
import { get, post } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { Action } from "../../core/task.js";
import { signed } from "../cases/requests.js";
import { versionPath } from "../search/sketch-picture.js";
import { SketchCanvas } from "./canvas.js";

const open = new Map(); // by number; each goes on saving after its view is left

export function sittingFor(number) {
  if (!open.has(number)) open.set(number, new Sitting(number));
  return open.get(number);
}

class Sitting {
  canvas = new SketchCanvas();
  progress = null; // the server's account of the last step that it has
  unsaved = []; // steps, the oldest first
  saving = new Action({ quiet: true });
  #kept;

  constructor(number) {
    this.number = number;
    this.#kept = new Draft(`sitting ${number}`, { after: null, strokes: [] });
  }

  /** Whether the canvas is waiting for a picture from the server, and must not be drawn on. */
  get isLocked() {
    return !this.progress || this.unsaved.some(({ action }) => action !== "edit");
  }

  get isSaved() {
    return this.progress !== null && this.unsaved.length === 0;
  }

  /** Take up the server's latest version, if this tab has nothing newer of its own. */
  follow(progress) {
    const isBehind = !this.progress || progress.version > this.progress.version;
    const isIdle = !(this.unsaved.length || this.canvas.isDrawing);
    if (isBehind && isIdle && !(this.saving.pending || this.saving.error)) this.#load(progress);
  }

  /** An edit has the part of the picture that it changed. An undo or a redo has nothing more. */
  add(action, part = {}) {
    this.unsaved.push({ action, ...part });
    if (!this.saving.error) this.save();
  }

  async save() {
    while (this.unsaved.length && !this.saving.pending) {
      const step = { ...this.unsaved[0], after: this.progress.version };
      const send = async (options) => {
        const progress = await post(signed(`sittings/${this.number}/steps`), step, options);
        return [progress, step.action !== "edit" && await pictureOf(progress, options)];
      };
      const wasSaved = await this.saving.run(send, ([progress, picture]) => {
        if (picture) this.canvas.show(picture);
        this.progress = progress;
        this.unsaved.shift();
      });
      if (!wasSaved) return;
    }
  }

  retry() {
    this.saving.abandon();
    this.save();
  }

  /** Drop what could not be saved, so that `follow` loads the server's version. */
  discard() {
    this.saving.abandon();
    [this.progress, this.unsaved] = [null, []];
  }

  /** Put the strokes that the server may lack where they outlive a reload. */
  keep() {
    const strokes = this.unsaved.filter(({ action }) => action === "edit");
    if (strokes.length) this.#kept.set({ after: this.progress.version, strokes });
  }

  async #load(progress) {
    const { after, strokes } = this.#kept.values;
    const isLoaded = await this.saving.run((options) => pictureOf(progress, options), (picture) => {
      if (this.unsaved.length) return; // drawn meanwhile; the server will refuse it as out of date
      this.canvas.show(picture);
      for (const stroke of strokes) this.canvas.paste(stroke);
      this.progress = strokes.length ? { ...progress, version: after } : progress;
      this.unsaved = [...strokes];
      this.#kept.clear();
    });
    if (isLoaded) this.save();
  }
}

async function pictureOf({ sketch, version }, options) {
  return createImageBitmap(await get(versionPath(sketch, version), options));
}

addEventListener("pagehide", () => open.forEach((sitting) => sitting.keep()));
// Closing the tab would lose them, which is worth a question once saving has gone wrong.
addEventListener("beforeunload", (event) => {
  const isStuck = ({ unsaved, saving }) => unsaved.length > 0 && (saving.error || saving.slow);
  if ([...open.values()].some(isStuck)) event.preventDefault();
});
