// What every change to the gallery carries.
import { operator } from "../../core/session.js";
import { textField } from "../../parts/controls.js";

/** Who makes a change and why, and how they saw these `people`, so that a stale one is refused. */
export function signed(reason, ...people) {
  const seen = Object.fromEntries(people.map(({ id, revision }) => [id, revision]));
  return { operator: operator(), reason, seen };
}

export const reasonField = (bound) => textField("Reason, for the history", bound);
