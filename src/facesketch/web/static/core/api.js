// Requests to the server.

export const LARGEST_FILE = 99e6; // bytes; the server's limit is on the whole request
const BUSY = 503;
const BUSY_WAIT_MS = 1000;

// The token is kept for this origin, so that links open in new tabs. It dies with the server.
const printedToken = new URLSearchParams(location.search).get("token");
if (printedToken) {
  localStorage.setItem("token", printedToken);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** `status` is 0 if no answer came. `answer` is the server's JSON, as in `{ detail, error }`. */
export class RequestError extends Error {
  constructor(message, status = 0, answer = {}) {
    super(message);
    this.status = status;
    this.answer = answer;
  }
}

/** The server's response, if it is a success. While the server is busy, it is asked again. */
export async function request(method, path, body, { signal, keepalive } = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const isJson = body != null && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const sent = { method, headers, signal, keepalive, body: isJson ? JSON.stringify(body) : body };
  for (;;) {
    const response = await fetch(`api/${path}`, sent).catch((error) => {
      if (signal?.aborted) throw error;
      throw new RequestError("The server does not answer. Is it still running?");
    });
    if (response.ok) return response;
    if (response.status === BUSY && response.headers.has("Retry-After")) {
      await new Promise((resolve) => setTimeout(resolve, BUSY_WAIT_MS));
      continue;
    }
    const answer = await response.json().catch(() => ({}));
    const message = answer.detail ?? `The server failed (status ${response.status}).`;
    throw new RequestError(message, response.status, answer);
  }
}

/** The answer as JSON, or else as a blob. `body` is a `form`, or anything that JSON can hold. */
export async function call(method, path, body, options) {
  const response = await request(method, path, body, options);
  const isJson = response.headers.get("Content-Type") === "application/json";
  return isJson ? response.json() : response.blob();
}

export const get = (path, options) => call("GET", path, null, options);
export const post = (path, body, options) => call("POST", path, body, options);

/** Each name with each of its values, where a list gives several and null or "" gives none. */
function* filled(fields) {
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (value != null && value !== "") yield [name, value];
    }
  }
}

export function form(fields) {
  const data = new FormData();
  for (const [name, value] of filled(fields)) {
    if (value.size > LARGEST_FILE) throw new Error(`${value.name}: the file is over 100 MB`);
    data.append(name, value);
  }
  return data;
}

/** `path`, followed by these fields as its query string. */
export function withFields(path, fields) {
  const query = new URLSearchParams([...filled(fields)]).toString();
  return query ? `${path}?${query}` : path;
}
