import { button, fill, h } from "./dom.js";

const given = new URLSearchParams(location.search).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

const UPLOAD_BYTES = 16e6;
const UPLOAD_FILES = 200;
const LARGEST_FILE = 99e6;

export async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`api/${path}`, { method, headers, body }).catch(() => {
    throw new Error("The server does not answer. Is facesketch serve still running?");
  });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
    throw new Error(detail);
  }
  return response.headers.get("Content-Type") === "application/json" ? response.json() : response.blob();
}

export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);

export function form(fields) {
  const data = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (value?.size > LARGEST_FILE) throw new Error(`${value.name}: the file is over 100 MB`);
      if (value != null) data.append(name, value);
    }
  }
  return data;
}

/** What the server has to choose from. Views listen for "change". */
export const shared = Object.assign(new EventTarget(), {
  async refresh() {
    Object.assign(this, await get("state"));
    this.dispatchEvent(new Event("change"));
  },
});

/** A progress bar with a way to cancel, for uploads and the jobs that follow them. */
export class Progress {
  element = h("div", { class: "row progress", hidden: true });
  #bar = h("progress");
  #label = h("span");
  #cancelled = false;

  constructor() {
    fill(this.element, this.#bar, this.#label, button("Cancel", () => { this.#cancelled = true; }));
  }

  #show(label, done, total) {
    Object.assign(this.#bar, { max: total || 1, value: done });
    this.#label.textContent = total ? `${label}: ${done} of ${total}` : label;
  }

  async #during(work) {
    this.#cancelled = false;
    this.element.hidden = false;
    try {
      return await work();
    } finally {
      this.element.hidden = true;
    }
  }

  /** Send { role: files } as a new batch. Returns its key, and why each file left out was. */
  upload(roles) {
    return this.#during(async () => {
      const { batch } = await post("batches");
      const all = Object.values(roles).flat();
      const refused = all.filter((file) => file.size > LARGEST_FILE).map((file) => `${file.name}: over 100 MB`);
      let done = 0;
      try {
        for (const [role, files] of Object.entries(roles)) {
          for (const group of groups(files.filter((file) => file.size <= LARGEST_FILE))) {
            this.#show("Uploading", done, all.length);
            if (this.#cancelled) throw new Error("Cancelled. Nothing was changed.");
            await post(`batches/${batch}/${role}`, form({ files: group }));
            done += group.length;
          }
        }
      } catch (error) {
        await call("DELETE", `batches/${batch}`);
        throw error;
      }
      return { batch, refused };
    });
  }

  /** Start a job and follow it to its end. */
  job(path, body) {
    return this.#during(async () => {
      const { job } = await post(path, body);
      for (;;) {
        if (this.#cancelled) await call("DELETE", `jobs/${job}`);
        const now = await get(`jobs/${job}`);
        if (now.state === "failed") throw new Error(now.error);
        if (now.state !== "running") return now;
        this.#show(now.label, now.done, now.total);
        await new Promise((resolve) => setTimeout(resolve, 200));
      }
    });
  }
}

function* groups(files) {
  let group = [];
  let bytes = 0;
  for (const file of files) {
    if (group.length && (group.length === UPLOAD_FILES || bytes + file.size > UPLOAD_BYTES)) {
      yield group;
      [group, bytes] = [[], 0];
    }
    group.push(file);
    bytes += file.size;
  }
  if (group.length) yield group;
}
