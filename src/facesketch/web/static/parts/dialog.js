// A modal dialog, which is open for as long as the view describes it.
import { h } from "../core/render.js";
import { button, formOf, iconButton } from "./controls.js";
import { status } from "./status.js";

/**
 * `h(Dialog, { title, onclose, ... }, content)`. Only the content scrolls, so the buttons and any
 * error are always in sight.
 *
 * confirm: `{ label, run, look, disabled }` for the main button, which Enter presses too.
 * action, pending: the Action that `run` starts, and the words for its wait.
 * footer: further buttons. size: "wide" or "full".
 */
export function Dialog({ action: firstAction }, onLeave) {
  let element = null;
  if (firstAction && !firstAction.pending) firstAction.abandon();
  // Closing, unlike removing, gives the focus back to where it was.
  onLeave(() => element?.close());

  function open(opened) {
    element = opened;
    opened.showModal();
  }

  return ({ title, onclose, confirm, action, pending, footer, size, children }) => {
    const submit = () => confirm && !confirm.disabled && confirm.run();
    const look = confirm?.look ?? "primary";
    // It stays open until a change has been answered, or the change could fail unseen.
    const isHeld = Boolean(action?.pending && !action.quiet);
    const oncancel = (event) => isHeld && event.preventDefault();
    const closer = iconButton("Close", "close", onclose, {
      look: "square quiet",
      disabled: isHeld,
    });
    const buttons = confirm && [
      button("Cancel", onclose, { disabled: isHeld }),
      button(confirm.label, null, { look, action, disabled: confirm.disabled }),
    ];
    return h(
      "dialog",
      { class: size, "aria-label": title, ref: open, onclose, oncancel },
      formOf(
        submit,
        {},
        h("div", { class: "dialog-head" }, h("h2", {}, title), closer),
        h("div", { class: "dialog-body stack", tabindex: 0 }, children),
        h(
          "div",
          { class: "dialog-foot" },
          action && status(action, pending),
          (footer || buttons) && h("div", { class: "row end" }, footer, buttons),
        ),
      ),
    );
  };
}
