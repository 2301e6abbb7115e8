// The values of the fields that documents share, with their counts among the matches.

import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { heading, number, written } from "../ui/text.js";

const MOST_FIELDS = 6;
const FOLDED_VALUES = 5;
const MOST_VALUES = 50;

export class Facets {
  element = h(".facets");
  names;
  /** One value a field, as the counts then cover that value alone. */
  chosen = new Map();
  #unfolded = new Set();
  #onChange;

  constructor({ fields }, onChange) {
    this.#onChange = onChange;
    // A field is worth counting if its values repeat.
    this.names = fields
      .filter(({ kind, values, documents }) => kind === "keyword" && values > 1 && values <= documents / 2)
      .sort((a, b) => b.documents - a.documents || a.values - b.values)
      .slice(0, MOST_FIELDS)
      .map(({ name }) => name);
  }

  show(facets) {
    fill(
      this.element,
      this.names.map((name) => this.#facet(name, facets)),
    );
  }

  #facet(name, facets) {
    const counts = new Map(Object.entries(facets[name]));
    const chosen = this.chosen.get(name);
    if (chosen !== undefined && !counts.has(chosen)) counts.set(chosen, 0);
    if (!counts.size) return null;
    const ranked = [...counts].sort(([, a], [, b]) => b - a);
    const isOpen = this.#unfolded.has(name);
    const fold = () => {
      this.#unfolded[isOpen ? "delete" : "add"](name);
      this.show(facets);
    };
    return h(
      "fieldset.facet",
      written("legend", heading(name)),
      ranked
        .slice(0, isOpen ? MOST_VALUES : FOLDED_VALUES)
        .map(([value, count]) => this.#value(name, value, count)),
      ranked.length > FOLDED_VALUES && button(".link", fold, { "data-key": name }, isOpen ? "Fewer" : "More"),
    );
  }

  #value(name, value, count) {
    const isChosen = this.chosen.get(name) === value;
    const choose = () => {
      this.chosen[isChosen ? "delete" : "set"](name, value);
      this.#onChange();
    };
    const attributes = { "aria-pressed": isChosen, "data-key": `${name}=${value}` };
    return button(".value", choose, attributes, written("span", value), h("small", number(count)));
  }
}
