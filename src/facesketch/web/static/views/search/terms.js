// What a search asks for, apart from its query: the case, filters, regions and the list's length.
// These may hold names, so they are kept in a draft and not in the address.
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { operator, server } from "../../core/session.js";
import { capitalised } from "../../core/text.js";
import { button, checkbox, iconButton, select, textField } from "../../parts/controls.js";
import { fields, row } from "../../parts/layout.js";

const BLANK = { case: "", top: 20, sex: "", age: "", others: [], hide: [] };
const LENGTHS = [10, 20, 50, 100];
const LONGEST_LIST = 500;
const SEXES = [["", "Any"], ["female", "Female"], ["male", "Male"]];

export const isBox = (region) => region.includes(",");
export const regionName = (region) => (isBox(region) ? "a drawn box" : region);

/** The terms for a new query. */
export const freshTerms = () => new Draft("search", BLANK);

/** The terms for searching again, which start as those of a logged search. */
export function termsOf(search) {
  const top = Math.min(search.top, LONGEST_LIST);
  const values = { ...BLANK, others: [], case: search.case, top, hide: search.hidden };
  for (const filter of search.filters) {
    const [, name, relation, value] = filter.match(/^([^<>=!]+)(<=|>=|!=|=|<|>)(.*)$/s);
    const hasField = name === "age" || (name === "sex" && SEXES.some(([own]) => own === value));
    if (relation === "=" && hasField && !values[name]) values[name] = value;
    else values.others.push({ name, value: relation === "=" ? value : relation + value });
  }
  return new Draft(`search ${search.number} ${search.time}`, values);
}

function filtersIn({ sex, age, others }) {
  const typed = [{ name: "sex", value: sex }, { name: "age", value: age }, ...others];
  return typed
    .map(({ name, value }) => ({ name, value: value.trim() }))
    .filter(({ value }) => value)
    .map(({ name, value }) => name + (/^(<|>|=|!=)/.test(value) ? "" : "=") + value);
}

/** The fields of a request for a search or a sitting. */
export function termFields({ values }) {
  const { top, hide } = values;
  return { case: values.case.trim(), top, hide, where: filtersIn(values), operator: operator() };
}

/** Whether a search with these terms would differ from the one that they started from. */
export function haveChanged({ values, defaults }) {
  const asked = (own) => JSON.stringify([Number(own.top), own.hide.toSorted(), filtersIn(own)]);
  return asked(values) !== asked(defaults);
}

export function filterFields(terms) {
  const { columns } = server();
  const { others, sex, age, top } = terms.values;
  const setOthers = (changed) => terms.set({ others: changed });

  function other(filter, place) {
    const bound = (key) => ({
      value: filter[key],
      onchange: (value) => setOthers(others.with(place, { ...filter, [key]: value })),
    });
    const drop = () => setOthers(others.toSpliced(place, 1));
    return h(
      "div",
      { class: "filter" },
      select("Detail", [...new Set([...columns, filter.name])], bound("name")),
      textField("Its value", { ...bound("value"), placeholder: "blue, or >170" }),
      iconButton(`Remove the filter on ${filter.name}`, "close", drop, { look: "square quiet" }),
    );
  }

  // A field that holds something is always shown, so that no filter applies out of sight.
  const hasAges = columns.includes("birth date") || columns.includes("age");
  const lengths = [...new Set([...LENGTHS, Number(top)])].map(String);
  const add = () => setOthers([...others, { name: columns[0], value: "" }]);
  return [
    fields(
      (sex || columns.includes("sex")) && select("Sex", SEXES, terms.bind("sex")),
      (age || hasAges) && textField("Age today", { ...terms.bind("age"), placeholder: "25-35" }),
      select("Candidates", lengths, terms.bind("top")),
    ),
    others.map(other),
    columns.length > 0 && row(button("Add a filter", add, { look: "small", icon: "plus" })),
  ];
}

/** `boxing` is the `value` and `onchange` of the switch for drawing a box, if one can be drawn. */
export function regionFields(terms, boxing) {
  const { hide } = terms.values;
  const without = (region) => hide.filter((one) => one !== region);
  const tick = (region) => checkbox(capitalised(region), {
    value: hide.includes(region),
    onchange: (ticked) => terms.set({ hide: ticked ? [...hide, region] : without(region) }),
  });
  const box = (region, place) => button(
    `Remove box ${place + 1}`,
    () => terms.set({ hide: without(region) }),
    { look: "small", icon: "close" },
  );
  const toggle = () => boxing.onchange(!boxing.value);
  return h(
    "fieldset",
    { class: "field regions" },
    h("legend", { class: "label" }, "Leave out what the witness didn't see"),
    row(server().regions.map(tick)),
    row(
      boxing && button("Draw a box", toggle, { look: "small", "aria-pressed": boxing.value }),
      hide.filter(isBox).map(box),
    ),
  );
}

export const addBox = (terms, box) => terms.set({ hide: [...terms.values.hide, box] });
export const withoutBoxes = ({ values }) => values.hide.filter((region) => !isBox(region));
