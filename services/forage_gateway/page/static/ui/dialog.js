// Modal dialogs. The browser keeps the focus inside, closes on Escape, and gives the focus back.

import { button } from "./controls.js";
import { h } from "./dom.js";

export function openDialog(selector, label, ...content) {
  const dialog = h(`dialog${selector}`, { "aria-label": label, onclose: () => dialog.remove() }, content);
  // On press and not on click, or a drag that ends on the backdrop would close it.
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves with whether the person went ahead. */
export function confirmed(question, consequence, action) {
  const actions = [
    button("", () => dialog.close(), "Cancel"),
    button(".danger", () => dialog.close("yes"), action),
  ];
  const dialog = openDialog(
    ".question",
    question,
    h("", h("h2", question), h("p", consequence), h(".actions", actions)),
  );
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")),
  );
}
