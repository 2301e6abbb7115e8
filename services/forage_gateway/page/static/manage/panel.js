// A titled part of the admin's screen.

import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { notice } from "../ui/states.js";

export const section = (title, ...content) =>
  h("section.panel", { "aria-label": title }, h("h2", title), content);

/** One whose content comes from the server. `load` gives it, or nothing to leave it as it is. */
export function panel(title, load) {
  const body = h("", h(".spinner"));
  const trouble = h("");

  /** Draws it anew, after `change` if there is one. */
  async function refresh(change) {
    try {
      await change?.();
      const content = await load();
      if (content) fill(body, content);
      fill(trouble);
    } catch (error) {
      body.querySelector(".spinner")?.remove();
      fill(
        trouble,
        notice(
          "danger",
          error.message,
          button("", () => refresh(change), "Try again"),
        ),
      );
    }
  }

  refresh();
  return { element: section(title, trouble, body), refresh };
}
