// A document in the viewer: its title, its texts with what matched, and then its other fields.

import { h } from "../ui/dom.js";
import { written } from "../ui/text.js";
import { factsOf, highlightsIn, passagesOf, proseOf, titleOf } from "./describing.js";

export function contents(hit) {
  const shown = (selector, text, marks = []) =>
    written(selector, text, [...marks, ...highlightsIn(text, hit)]);
  const passages = (field) =>
    passagesOf(hit)
      .filter((passage) => passage.field === field)
      .map(({ start, end }) => ({ start, end, kind: "passage" }));
  const fact = ([label, texts]) => [
    written("dt", label),
    h(
      "dd",
      texts.map((text) => shown("span", text)),
    ),
  ];
  return [
    shown("h2", titleOf(hit)),
    proseOf(hit).map(([field, text]) => shown("p.prose", text, passages(field))),
    h("dl", factsOf(hit).map(fact)),
  ];
}
