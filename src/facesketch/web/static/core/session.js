// What every view shares: what the server has to choose from, and who is at work.
import { get } from "./api.js";
import { announceChange } from "./changes.js";
import { Query } from "./task.js";

const WORKING_POLL_MS = 1500;

/** While jobs run it is followed, since their end changes what every view shows. */
export const serverState = new Query(
  async (_, options) => {
    const state = await get("state", options);
    if (state.working.length < serverState.value?.working.length) setTimeout(announceChange);
    return state;
  },
  { live: true, pollMs: ({ working }) => working.length && WORKING_POLL_MS },
);

/** The answer of /api/state. Views are shown only once it has come. */
export const server = () => serverState.value;

/** The name that signs this tab's work, or null for the login that the server runs under. */
export const operator = () => sessionStorage.getItem("operator") || null;

export function setOperator(name) {
  sessionStorage.setItem("operator", name);
  localStorage.setItem("operator", name);
}

// A new tab starts with the last name given, and from then on keeps its own.
if (sessionStorage.getItem("operator") === null) {
  sessionStorage.setItem("operator", localStorage.getItem("operator") ?? "");
}
