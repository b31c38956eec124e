// The parts of a search's result, which the Search and Refine views share.
import { link } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/render.js";
import { Action } from "../../core/task.js";
import { count, localTime, shortId } from "../../core/text.js";
import { checkbox, linkButton } from "../../parts/controls.js";
import { facts, hint } from "../../parts/layout.js";
import { portrait } from "../../parts/pictures.js";
import { notice, status } from "../../parts/status.js";
import { reviewLink, signed } from "../cases/requests.js";
import { regionName } from "./terms.js";

export const FLAGGED = "Edited after candidates were shown";

export function chanceText(chance) {
  if (chance < 0.001) return "under 0.1%";
  return chance > 0.99 ? "over 99%" : `${(100 * chance).toFixed(chance < 0.1 ? 1 : 0)}%`;
}

export const caseLink = ({ case: name, case_number: number }) =>
  number ? h("a", { href: link(`cases/${number}`) }, name) : "None";

function filtersOf({ filters, filtered }) {
  const counted = ({ filter, excluded, unread }) =>
    `${filter} (${excluded.toLocaleString()} ruled out, ${unread.toLocaleString()} unknown)`;
  return filtered?.length ? filtered.map(counted) : filters;
}

/** What a logged search or sitting asked for. */
export const termFacts = (search) => ({
  Case: caseLink(search),
  Filters: filtersOf(search).join("; ") || "None",
  "Left out": search.hidden.map(regionName).join(", ") || "Nothing",
});

export function searchFacts(search) {
  const names = search.queries.map(({ name, kind }) => shortId(name) + (kind ? ` (${kind})` : ""));
  const version = search.version > 0 && !search.sitting ? `, version ${search.version}` : "";
  const edits = search.sitting ? `; ${count(search.edits, "edit")}` : "";
  return h("div", { class: "search-facts" }, facts(termFacts(search)), facts({
    Query: names.join(" + ") + version,
    Operator: search.operator,
    Time: localTime(search.time) + edits,
  }));
}

function headline(kind, title, words) {
  return h("div", { class: "verdict" }, notice(kind, h("h3", {}, title), words));
}

export function verdict({ candidates, filters, stands_out: standsOut, after_showing: flagged }) {
  const flag = flagged && notice("caution", `${FLAGGED}, so their faces may have influenced it.`);
  if (!candidates.length) {
    const why = filters.length ? "Nobody passed the filters" : "The gallery is empty";
    return [headline("caution", why, "There are no candidates."), flag];
  }
  const often = `Unrelated faces score as high in ${chanceText(candidates[0].chance)} of searches.`;
  const said = standsOut
    ? headline("info", "The first candidate stands out", `${often} It is a lead, and no more.`)
    : headline("caution", "Nobody stands out", `${often} The right person may still be here.`);
  return [said, flag];
}

/** The server's cautions, but for those that `verdict` gives. */
export function smallPrint({ cautions }) {
  const isInVerdict = (line) => /^(Nobody |The gallery is empty|This sketch was edited)/.test(line);
  return h(
    "div",
    { class: "stack tight prose" },
    cautions.filter((line) => !isInVerdict(line)).map((line) => hint(line)),
    hint("“By chance” is how often the best unrelated face among as many would score as high."),
  );
}

/** The tick shows only what the server has recorded. */
export function ShortlistTick() {
  const saving = new Action();
  return ({ search, person }) => {
    const path = signed(`searches/${search}/people/${person.number}/listed`);
    const onchange = (listed) => saving.run((options) => call("PUT", path, { listed }, options));
    const named = { "aria-label": `Shortlist ${shortId(person.id)}` };
    return h(
      "div",
      { class: "stack tight" },
      checkbox("Shortlist", { value: Boolean(person.listing), onchange, ...named }),
      status(saving, "Saving…"),
    );
  };
}

/** With `brief`, each has only its face, its ID and its tick. */
export function candidateTiles({ number, candidates, people }, { brief = false } = {}) {
  function tile({ rank, id, photo, score, chance, details }) {
    const person = people.find(({ lead }) => lead.rank === rank);
    const face = [portrait(photo), h("span", { class: "rank" }, rank)];
    const opens = person && { href: reviewLink(number, person), "aria-label": `Candidate ${rank}` };
    return h(
      "li",
      { key: photo ?? `rank ${rank}`, class: ["tile candidate", person?.listing && "listed"] },
      h(person ? "a" : "div", { class: "face", ...opens }, face),
      h("strong", { title: id }, id ? shortId(id) : "(removed)"),
      person && person.id !== id && hint(`Now ${shortId(person.id)}`),
      !brief && hint(`Score ${score.toFixed(2)}`, h("br"), `By chance ${chanceText(chance)}`),
      person && h(ShortlistTick, { search: number, person }),
      !brief && facts(details),
    );
  }
  const props = { class: ["tiles", brief && "brief"], "aria-label": "Candidates" };
  return candidates.length > 0 && h("ol", props, candidates.map(tile));
}

/** The case's shortlist, from all its searches. It keeps its height, so a tick moves nothing. */
export function shortlistStrip({ number, shortlist }) {
  const reviewed = (person) => reviewLink(number, person, { shortlist: true });
  const item = (person) => h(
    "li",
    { key: person.number },
    h("a", { href: reviewed(person) }, portrait(person.photos[0]?.number), shortId(person.id)),
  );
  return h(
    "section",
    { class: "shortlist card", "aria-label": "Shortlist" },
    h("h3", {}, "Shortlist"),
    shortlist.length
      ? [
        h("ul", {}, shortlist.map(item)),
        linkButton("Review", reviewed(shortlist[0]), { look: "small" }),
      ]
      : hint("Whoever you tick stays here through later searches."),
  );
}
