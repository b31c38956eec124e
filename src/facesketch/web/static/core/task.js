// The two kinds of work that the page waits for: queries, which read, and actions, which change.
// parts/status.js shows the state of either.
import { announceChange, changeCount } from "./changes.js";
import { redraw } from "./render.js";

const SLOW_MS = 8000;

class Task {
  pending = false;
  slow = false; // it has been pending for so long that the user may want to stop waiting
  error = null;
  #controller = null;
  #slowTimer = null;

  /** Run `work({ signal })` in place of any earlier work, whose outcome is then ignored. */
  async attempt(work, keep = () => {}) {
    this.abandon();
    const { signal } = (this.#controller = new AbortController());
    this.pending = true;
    this.#slowTimer = setTimeout(() => {
      this.slow = true;
      redraw();
    }, SLOW_MS);
    let failure = null;
    try {
      const result = await work({ signal });
      if (!signal.aborted) keep(result);
    } catch (error) {
      failure = error;
    }
    if (signal.aborted) return false;
    this.#settle(failure);
    redraw();
    return !failure;
  }

  /** Forget the work under way, and any error. */
  abandon() {
    this.#controller?.abort();
    this.#settle(null);
  }

  stopWaiting() {
    this.abandon();
    this.error = new Error("The server did not answer in time.");
  }

  #settle(error) {
    clearTimeout(this.#slowTimer);
    this.#controller = null;
    Object.assign(this, { pending: false, slow: false, error });
  }
}

/**
 * An answer from the server that follows what the view asks for.
 *
 * `fetch(asked, { signal })` gets it. A `live` query asks again after every change. A query with
 * `pollMs(value)` asks again after that many milliseconds, unless it returns none.
 */
export class Query extends Task {
  value = undefined;
  answered = undefined; // what `value` is the answer to
  #asked = null;
  #changes = 0;
  #due = false;
  #pollTimer = null;

  constructor(fetch, { live = false, pollMs = () => null } = {}) {
    super();
    Object.assign(this, { fetch, live, pollMs });
  }

  /** Call this whenever the view is described. `asked` is any JSON; null asks for nothing. */
  ask(asked = {}) {
    const outdated = this.#due || (this.live && this.#changes !== changeCount());
    if (!same(asked, this.#asked) || outdated) {
      this.#asked = structuredClone(asked);
      this.retry();
    }
    return this;
  }

  retry() {
    const asked = this.#asked;
    [this.#changes, this.#due] = [changeCount(), false];
    clearTimeout(this.#pollTimer);
    if (asked === null) return this.abandon();
    return this.attempt(
      (options) => this.fetch(asked, options),
      (value) => {
        [this.value, this.answered] = [value, asked];
        this.#pollAfter(this.pollMs(value));
      },
    );
  }

  /** Whether `value` is the answer to an earlier question, or could not be brought up to date. */
  get stale() {
    return this.value !== undefined && (!same(this.answered, this.#asked) || this.error !== null);
  }

  /** `value`, unless it is stale. */
  get current() {
    return this.stale ? undefined : this.value;
  }

  // Polling goes through `ask`, so it ends when the view leaves the page.
  #pollAfter(milliseconds) {
    if (!milliseconds) return;
    this.#pollTimer = setTimeout(() => {
      this.#due = true;
      redraw();
    }, milliseconds);
  }
}

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Something that the user sets off, and that happens once however often they click.
 *
 * With `newestWins`, running it again replaces the run under way. A `quiet` action changes nothing
 * that live queries show, so they are not asked again after it.
 */
export class Action extends Task {
  constructor({ newestWins = false, quiet = false } = {}) {
    super();
    Object.assign(this, { newestWins, quiet });
  }

  /** Do `work({ signal })`, and then `done(result)` if it succeeds. Resolves to whether it did. */
  async run(work, done) {
    if (this.pending && !this.newestWins) return false;
    ignoreRestOfDoubleClick();
    redraw();
    const succeeded = await this.attempt(work, done);
    // A refusal often means that this tab is out of date, so that counts as a change too.
    if (!this.quiet) announceChange();
    return succeeded;
  }

  stopWaiting() {
    super.stopWaiting();
    if (this.quiet) return;
    this.error = new Error("The server did not answer in time. Check whether this was done.");
    announceChange();
  }
}

// A quick action may be over before the second click of a double click, which would then run it
// again, or land on whatever has taken its button's place.
let clickStartedAction = false;

function ignoreRestOfDoubleClick() {
  clickStartedAction = true;
}

function screenClick(event) {
  if (event.detail === 1) clickStartedAction = false;
  if (event.detail > 1 && clickStartedAction) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("click", screenClick, { capture: true });
