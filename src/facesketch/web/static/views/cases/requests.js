// What the views of searches, cases and reviews all ask of the server.
import { link } from "../../core/address.js";
import { get, withFields } from "../../core/api.js";
import { operator } from "../../core/session.js";
import { Query } from "../../core/task.js";

// A removal on the command line tells no tab, so an open result also asks again now and then.
const RECHECK_MS = 15_000;

/** A path of the API, with the name of whoever is at work. */
export const signed = (path, fields = {}) => withFields(path, { ...fields, operator: operator() });

/** For an answer that has people in it. It is asked for by its path. */
export const searchQuery = () => new Query(get, { live: true, pollMs: () => RECHECK_MS });

/** Where a person is reviewed, among a search's candidates or else among its case's `shortlist`. */
export function reviewLink(search, person, { shortlist = false } = {}) {
  return link(`review/${search}`, { person: person.number, shortlist: shortlist ? 1 : null });
}
