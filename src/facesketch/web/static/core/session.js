// What every view shares: what the server has to choose from, and who is at work.
import { get } from "./api.js";
import { Query } from "./task.js";

export const serverState = new Query((_, options) => get("state", options), { live: true });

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
