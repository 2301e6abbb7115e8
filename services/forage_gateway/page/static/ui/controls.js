// The few controls that every screen uses. All are native elements, so they work by keyboard as they are.

import { h } from "./dom.js";
import { icon } from "./icons.js";

let groups = 0;

export const button = (selector, onclick, ...content) =>
  h(
    `button${selector}`,
    { ...(content[0]?.constructor === Object && content.shift()), type: "button", onclick },
    content,
  );

export const iconButton = (name, label, onclick, attributes) =>
  button(".bare", onclick, { "aria-label": label, title: label, ...attributes }, icon(name));

/** `choices` are [value, text] pairs. */
export const select = (attributes, choices, chosen, onChange) =>
  h(
    "select",
    { ...attributes, onchange: (event) => onChange(event.target.value) },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/** Radio buttons side by side. `choices` are [value, content] pairs. */
export function segmented(legend, choices, chosen, onChange) {
  const name = `group-${++groups}`;
  const segment = ([value, content]) => {
    const radio = { type: "radio", name, value, checked: value === chosen, onchange: () => onChange(value) };
    return h("label", h("input.unseen", radio), content);
  };
  return h("fieldset.segmented", h("legend", legend), h("", choices.map(segment)));
}

export function toggle(label, checked, onChange) {
  const onchange = (event) => onChange(event.target.checked);
  return h("label.toggle", label, h("input", { type: "checkbox", role: "switch", checked, onchange }));
}

/** A bar filled to `share`, 0 to 1. The figure itself stands beside it as text. */
export const bar = (share, selector = "") =>
  h(`span.bar${selector}`, { "--share": Math.min(Math.abs(share) || 0, 1), "aria-hidden": true });

export const table = (headers, rows) =>
  h(
    ".scroller",
    { tabindex: 0 },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headers.map((header) => h("th", { scope: "col" }, header)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );
