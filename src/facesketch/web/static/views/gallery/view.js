// Gallery: its people, enrolment, held photos and history, each at an address of its own.
import { link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/render.js";
import { server } from "../../core/session.js";
import { Query } from "../../core/task.js";
import { badge, stack, tabs } from "../../parts/layout.js";
import { notice, reveal } from "../../parts/status.js";
import { Enrol } from "./enrol.js";
import { EnrolmentReport } from "./enrolment-report.js";
import { heldBookings, heldList } from "./held.js";
import { History } from "./history.js";
import { People } from "./people.js";
import { PersonPage } from "./person.js";

function navigation(part, heldCount) {
  const tab = (name, label) => ({ label, href: link(`gallery/${name}`), current: name === part });
  return tabs("Parts of the gallery", [
    tab("people", "People"),
    tab("enrol", "Enrol"),
    tab("held", ["Held", heldCount > 0 && badge(heldCount, "caution")]),
    tab("history", "History"),
  ]);
}

function receipt(number) {
  const history = link("gallery/history", { before: Number(number) + 1 });
  const words = ["Erased for good. The receipt is ", h("a", { href: history }, `entry ${number}`)];
  const shown = notice("good", h("span", {}, words, " of the history."));
  return h("div", { key: `receipt ${number}`, role: "status", ref: reveal }, shown);
}

export function GalleryView() {
  const held = new Query((_, options) => get("held", options), { live: true });

  function content(part, key, fields) {
    if (part === "enrol" && key) return h(EnrolmentReport, { key, batch: key });
    if (part === "enrol") return h(Enrol, { number: fields.person });
    if (part === "held") return heldList(held);
    if (part === "history") return h(History, { before: fields.before });
    if (!key) return h(People);
    const path = part === "photos" ? `photos/${key}/person` : `people/${key}`;
    return h(PersonPage, { key: path, path, editing: "edit" in fields });
  }

  return ({ path: [part = "people", key], fields }) => stack(
    h(
      "div",
      { class: "view-head" },
      h("h1", {}, "Gallery"),
      navigation(part === "photos" ? "people" : part, heldBookings(held.ask().value ?? []).length),
    ),
    part === "enrol" && !server().gallery && notice(
      "caution",
      "This gallery of starter faces ends with the server. To keep the people whom you enrol, "
        + "start the server with the name of a gallery's folder.",
    ),
    fields.erased && receipt(fields.erased),
    content(part, key, fields),
  );
}
