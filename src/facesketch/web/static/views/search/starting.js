// Setting off a search or a sitting, and taking new files for one.
import { goOnReturn } from "../../core/address.js";
import { form, post } from "../../core/api.js";
import { Action } from "../../core/task.js";
import { uploadPicture } from "../../core/uploads.js";
import { button } from "../../parts/controls.js";
import { row } from "../../parts/layout.js";
import { freshTerms, termFields, withoutBoxes } from "./terms.js";

export const uploading = new Action({ newestWins: true, quiet: true });

/**
 * Upload files and open them as a new query, which takes over the `terms` but for their boxes.
 * `fields` are those of the address, and new files join its uploads if they are to be combined.
 */
export function takeFiles(files, terms, { uploads, combine } = {}) {
  uploading.run(
    (options) => Promise.all(files.map((file) => uploadPicture(file, options))),
    (added) => {
      terms.set({ hide: withoutBoxes(terms) });
      freshTerms().set(terms.values);
      const every = [...(combine && uploads ? [uploads] : []), ...added];
      goOnReturn("search", { uploads: every.join(), combine });
    },
  );
}

/** One of the two things that a query is for. It runs once, however often it is asked for. */
export class Starter extends Action {
  /** `waiting` are the IDs of the uploads that were chosen with the query, and are still to do. */
  search(query, terms, waiting) {
    const opened = ({ number }) => goOnReturn(`search/${number}`, { show: 1, waiting });
    this.#send("searches", query, terms, opened);
  }

  refine(query, terms) {
    this.#send("sittings", query, terms, ({ number }) => goOnReturn(`search/${number}/refine`));
  }

  #send(path, query, terms, done) {
    this.run((options) => post(path, form({ ...query, ...termFields(terms) }), options), done);
  }

  /** The Search button submits its form. Without `refine`, the query cannot be refined. */
  buttons(ready, refine) {
    const own = { action: this, disabled: !ready };
    return row(
      button("Search", null, { ...own, look: "primary", icon: "search" }),
      button(
        "Refine with a witness",
        refine ?? (() => {}),
        { ...own, disabled: !ready || !refine },
      ),
    );
  }
}
