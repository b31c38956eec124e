// Links to the work that the server holds, so that any tab finds it again.
import { h } from "../core/render.js";
import { localTime } from "../core/text.js";
import { badge, card } from "./layout.js";

/** `batches` is the answer of /api/batches. `href` and `state` give each one's link and words. */
export function batchList(title, batches, { href, state }) {
  const item = (one) => h(
    "li",
    { class: "row spread" },
    h("a", { href: href(one) }, localTime(one.time)),
    badge(state(one), one.job.state === "failed" && "error"),
  );
  return batches.length > 0 && card(
    h("h2", {}, title),
    h("ul", { class: "lines" }, batches.map(item)),
  );
}
