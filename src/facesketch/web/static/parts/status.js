// The one way in which the page shows that something is pending, has failed, or is out of date.
import { call } from "../core/api.js";
import { h } from "../core/render.js";
import { Action, Query } from "../core/task.js";
import { sentence } from "../core/text.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

const ICONS = { info: "info", good: "check", caution: "alert", error: "alert" };

/** A message in a box. `kind` is "info", "good", "caution" or "error". */
export function notice(kind, ...content) {
  const body = h("div", { class: "notice-body" }, content);
  return h("div", { class: ["notice", kind] }, icon(ICONS[kind]), body);
}

/** For a `ref`: bring the element onto the screen when it appears. */
export const reveal = (element) => element.scrollIntoView({ block: "nearest" });

/** An error that is announced, and scrolled to wherever it is. */
export function failure(message, ...remedies) {
  const content = notice("error", h("span", {}, sentence(message)), remedies);
  return h("div", { key: message, class: "failure", role: "alert", ref: reveal }, content);
}

/** The state of a query or an action: `label` while it is pending, and then any error. */
export function status(task, label = "Working…") {
  const isQuery = task instanceof Query;
  if (task.error) {
    const retry = isQuery && button("Try again", () => task.retry(), { look: "small" });
    return failure(task.error.message, retry);
  }
  // Checking that an answer still holds is no news, unless it takes long.
  const onlyChecking = isQuery && task.current !== undefined && !task.slow;
  if (!task.pending || onlyChecking) return null;
  return h(
    "div",
    { class: "pending", role: "status" },
    h("span", { class: "spinner" }),
    task.slow ? `${label} This is taking long.` : label,
    task.slow && button("Stop waiting", () => task.stopWaiting(), { look: "small" }),
  );
}

/**
 * A query's status, and `describe(value)` once it has one.
 * An answer that is out of date is faded and cannot be used, and after a failure it is not shown.
 */
export function answer(query, label, describe) {
  const { value, stale, error } = query;
  // A failure hides the answer but leaves it in the page, so that what was typed into it stays.
  const shown = { class: ["stack", stale && "stale", error && "failed"], inert: stale };
  return h(
    "div",
    { class: "answer", "aria-busy": query.pending },
    status(query, label),
    value !== undefined && h("div", shown, describe(value)),
  );
}

/** A bar for long work, with the means to cancel it. */
export function progress({ label, done, total }, cancel, { cancelling = false } = {}) {
  const counted = total ? `${label}: ${done.toLocaleString()} of ${total.toLocaleString()}` : label;
  const amount = total ? { max: total, value: done } : { key: "unknown" };
  return h(
    "div",
    { class: "progress", ref: reveal },
    h("span", {}, cancelling ? "Cancelling…" : counted),
    button("Cancel", cancel, { look: "small", disabled: cancelling }),
    h("progress", { "aria-label": label, ...amount }),
  );
}

/** `h(JobProgress, { job })` shows how far a running job is, and can cancel it. */
export function JobProgress() {
  const cancelling = new Action();
  return ({ job }) => {
    const stop = (options) => call("DELETE", `jobs/${job.id}`, null, options);
    const cancel = () => cancelling.run(stop);
    return h(
      "div",
      { class: "stack" },
      progress(job, cancel, { cancelling: job.cancelling || cancelling.pending }),
      cancelling.error && status(cancelling),
    );
  };
}

/** The state of a BatchUpload. */
export function uploadStatus(upload) {
  if (upload.pending && upload.cancelled) return status(upload, "Cancelling…");
  if (upload.pending) {
    const state = { label: "Uploading", done: upload.sent, total: upload.total };
    return progress(state, () => upload.cancel());
  }
  const unchanged = upload.cancelled && notice("info", "Cancelled. Nothing was changed.");
  return status(upload) ?? unchanged;
}
