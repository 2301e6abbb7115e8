// What is shown when there is nothing else to show.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { withCode } from "./text.js";

export const state = (iconName, title, advice, ...actions) =>
  h(".state", h(".emblem", icon(iconName)), h("h2", title), h("p", withCode(advice)), h(".actions", actions));

export function failure(error, retry) {
  const title = error.isPassing ? "Forage cannot answer just now" : "That did not work";
  const shown = state("alert", title, error.message, retry && button(".primary", retry, "Try again"));
  shown.classList.add("failure");
  shown.role = "alert";
  return shown;
}

/** One line. `tone` is "warning" or "danger". */
export const notice = (tone, message, ...actions) =>
  h(
    `.notice.${tone}`,
    { role: tone === "danger" ? "alert" : "status" },
    icon("alert"),
    h("p", withCode(message)),
    actions,
  );

export const hint = (message) => h("p.hint", withCode(message));
