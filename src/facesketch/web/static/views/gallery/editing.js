// Correcting a person's details and ID.
import { call } from "../../core/api.js";
import { Draft } from "../../core/draft.js";
import { h } from "../../core/render.js";
import { server } from "../../core/session.js";
import { Action } from "../../core/task.js";
import { button, textField } from "../../parts/controls.js";
import { Dialog } from "../../parts/dialog.js";
import { facts, fields, hint } from "../../parts/layout.js";
import { notice, reveal } from "../../parts/status.js";
import { reasonField, signed } from "./signing.js";

const basisOf = ({ id, revision, details }) => ({ id, revision, details });

/** What differs between the record that the user began from and the present one. */
function differences(basis, person) {
  const [before, now] = [basis, person].map(({ id, details }) => ({ ...details, ID: id }));
  const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  const told = (name) => `${now[name] ?? "(none)"}, and was ${before[name] ?? "(none)"}`;
  return Object.fromEntries(changed.map((name) => [name, told(name)]));
}

export function EditDialog(first) {
  const saving = new Action();
  // `typed` has only the details that the user touched. Whatever is sent becomes a correction,
  // which hides what later bookings say.
  const draft = new Draft(`person ${first.person.number}`, {
    basis: basisOf(first.person),
    id: null,
    typed: {},
    newName: "",
    newValue: "",
    reason: "",
  });

  function change(person) {
    const { basis, id, typed, newName, newValue, reason } = draft.values;
    const isNew = ([name, value]) => value !== (person.details[name] ?? "");
    const details = Object.entries(typed).filter(isNew);
    if (newName || newValue) details.push([newName, newValue]);
    const named = { id: basis.id, rename: id, details: Object.fromEntries(details) };
    return { ...named, ...signed(reason, basis) };
  }

  function detailField(person, name) {
    const { typed } = draft.values;
    return textField(name, {
      value: new Map(Object.entries({ ...person.details, ...typed })).get(name),
      onchange: (value) => draft.set({ typed: { ...typed, [name]: value } }),
    });
  }

  function warning(person) {
    const carryOn = () => {
      draft.set({ basis: basisOf(person) });
      saving.abandon();
    };
    const content = notice(
      "caution",
      h("strong", {}, "Somebody changed this record after you opened it."),
      facts(differences(draft.values.basis, person)),
      button("Carry on from the new record", carryOn, { look: "small" }),
    );
    return h("div", { role: "alert", ref: reveal }, content);
  }

  return ({ person, onclose }) => {
    function close() {
      draft.clear();
      onclose();
    }
    const run = () => saving.run((sent) => call("PATCH", "people", change(person), sent), close);
    const isStale = draft.values.basis.revision !== person.revision;
    const names = new Set([...Object.keys(person.details), ...server().columns]);
    const confirm = { label: "Save", run, disabled: isStale };
    return h(
      Dialog,
      { title: "Edit a person", onclose: close, confirm, action: saving, pending: "Saving…" },
      isStale && !saving.pending && warning(person),
      textField("ID", { ...draft.bind("id"), value: draft.values.id ?? person.id }),
      fields([...names].map((name) => detailField(person, name))),
      fields(
        textField("New detail", draft.bind("newName")),
        textField("Its value", draft.bind("newValue")),
      ),
      hint("A correction stands above what any booking says. A blank clears a detail."),
      reasonField(draft.bind("reason")),
    );
  };
}
