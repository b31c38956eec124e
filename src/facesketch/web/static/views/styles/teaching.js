// A batch of pairs on its way to a style. What shows follows from the state of its latest job.
import { goOnReturn, link } from "../../core/address.js";
import { call, get } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action, Query } from "../../core/task.js";
import { count } from "../../core/text.js";
import { batchQuery } from "../../core/uploads.js";
import { button, linkButton } from "../../parts/controls.js";
import { card, hint, row } from "../../parts/layout.js";
import { JobProgress, answer, failure, notice, status } from "../../parts/status.js";
import { PairReview } from "./pair-review.js";
import { StyleCard } from "./style-card.js";

export function stateOf({ kind, state }) {
  const doing = kind === "training" ? "Training" : "Pairing";
  return { running: doing, done: "To be checked" }[state] ?? `${doing} ${state}`;
}

export function Teaching({ batch, from }) {
  const following = batchQuery();
  const review = new Query((_, options) => get(`pairing/${batch}`, options), { live: true });
  const discarding = new Action();
  const earlier = from ? `styles/pairs/${from}` : "styles";
  const discard = () => discarding.run(
    (options) => call("DELETE", `batches/${batch}`, null, options),
    () => goOnReturn(earlier, {}, { replace: true }),
  );

  function ending({ kind, state, error }) {
    if (state === "failed") return failure(error);
    return state === "cancelled" && notice("info", `The ${kind} was cancelled.`);
  }

  function pairs(found) {
    return [
      found && h(PairReview, { key: review.answered.after, batch, review: found }),
      row(
        !found && from && linkButton("Back to the earlier pairs", link(earlier), {
          look: "primary",
        }),
        button("Discard these files", discard, { action: discarding }),
      ),
      status(discarding),
    ];
  }

  function describe({ job }) {
    if (job.state === "running") {
      const goesOn = hint("It goes on if you leave or reload this page.");
      return card(h("h2", {}, stateOf(job)), h(JobProgress, { job }), goesOn);
    }
    if (job.kind === "training" && job.state === "done") {
      const { name, pairs: used } = job.result;
      const ready = notice("good", `${name} is ready. It learnt from ${count(used, "pair")}.`);
      return [ready, h(StyleCard, { key: name, name })];
    }
    return [ending(job), answer(review.ask({ after: job.id }), "Loading…", pairs)];
  }

  return () => answer(following.ask(batch), "Loading…", describe);
}
