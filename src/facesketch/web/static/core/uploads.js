// Sending files to the server's store, where they get the IDs that addresses hold.
import { LARGEST_FILE, call, form, get, post } from "./api.js";
import { announceChange } from "./changes.js";
import { redraw } from "./render.js";
import { Action, Query } from "./task.js";

const REQUEST_BYTES = 16e6;
const REQUEST_FILES = 200;
const JOB_POLL_MS = 300;

/** Send one picture. Resolves to its ID. */
export async function uploadPicture(file, options) {
  return (await post("uploads", form({ file }), options)).upload;
}

/** A query that is asked an upload's ID, and answers with its name, faces and preview. */
export const facesQuery = () => new Query((upload, options) => get(`uploads/${upload}`, options));

/** A query that is asked a batch's ID, and answers with the batch, following its latest job. */
export function batchQuery() {
  const isRunning = (batch) => batch?.job?.state === "running";
  async function fetch(id, options) {
    const batch = await get(`batches/${id}`, options);
    if (isRunning(query.value) && !isRunning(batch)) setTimeout(announceChange);
    return batch;
  }
  const query = new Query(fetch, { live: true, pollMs: (one) => isRunning(one) && JOB_POLL_MS });
  return query;
}

/** A query that is asked a purpose, and answers with its batches that have had a job. */
export function batchesQuery() {
  return new Query((purpose, options) => get(`batches?purpose=${purpose}`, options), {
    live: true,
  });
}

/** Sending many files as a batch, and starting the job that uses them. */
export class BatchUpload extends Action {
  sent = 0;
  total = 0;
  cancelled = false;
  #cancelling = null;

  /**
   * Send `roles`, as `{ photos: files }`, then call `startJob(batch)`, and then `done(batch)`.
   * `purpose` is the word by which the server lists the batch.
   */
  start(purpose, roles, startJob, done) {
    return this.run(
      async () => {
        const batch = await this.#send(purpose, roles);
        if (!batch) return null;
        const { job } = await startJob(batch).catch((error) => {
          discard(batch);
          throw error;
        });
        // The job may have done something by now, so its report is shown like any other.
        if (this.cancelled) await call("DELETE", `jobs/${job}`);
        this.cancelled = false;
        return batch;
      },
      (batch) => batch && done(batch),
    );
  }

  cancel() {
    this.cancelled = true;
    this.#cancelling.abort();
  }

  /** Resolves to the batch's ID, or to null if the user cancelled. */
  async #send(purpose, roles) {
    const files = Object.values(roles).flat();
    const { signal } = (this.#cancelling = new AbortController());
    Object.assign(this, { sent: 0, total: files.length, cancelled: false });
    let batch = null;
    const abandon = () => batch && discard(batch);
    addEventListener("beforeunload", askBeforeLeaving);
    addEventListener("pagehide", abandon);
    try {
      const too_large = files.filter(isTooLarge).map((file) => file.name);
      ({ batch } = await post("batches", { purpose, too_large }, { signal }));
      for (const [role, own] of Object.entries(roles)) {
        for (const group of groups(own.filter((file) => !isTooLarge(file)))) {
          await post(`batches/${batch}/${role}`, form({ files: group }), { signal });
          this.sent += group.length;
          redraw();
        }
      }
      signal.throwIfAborted();
      return batch;
    } catch (error) {
      abandon();
      if (this.cancelled) return null;
      throw error;
    } finally {
      removeEventListener("beforeunload", askBeforeLeaving);
      removeEventListener("pagehide", abandon);
    }
  }
}

const isTooLarge = (file) => file.size > LARGEST_FILE;

// Files that have not been sent are the one thing that a reload cannot bring back.
const askBeforeLeaving = (event) => event.preventDefault();

/** If this fails too, the server drops the batch by itself once newer ones need its place. */
function discard(batch) {
  call("DELETE", `batches/${batch}`, null, { keepalive: true }).catch(() => {});
}

function* groups(files) {
  let [group, bytes] = [[], 0];
  for (const file of files) {
    if (group.length && (group.length === REQUEST_FILES || bytes + file.size > REQUEST_BYTES)) {
      yield group;
      [group, bytes] = [[], 0];
    }
    group.push(file);
    bytes += file.size;
  }
  if (group.length) yield group;
}
