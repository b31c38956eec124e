// Small pieces of wording.

export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A message from the server, with a capital unless it starts with the name of a file. */
export const sentence = (message) => (/^[^;]*: /.test(message) ? message : capitalised(message));

/** A time from the server, in the user's own time zone and format. */
export function localTime(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** An ID that is a path, cut to its end: the start is the same for everybody. */
export const shortId = (id) => id.replace(/^.*[\\/](?=[^\\/]+[\\/][^\\/]+$)/, "…/");
