// Facets, sorting and the reader's preferences: all that goes with every search but the turn.

import { allOf, equals, exists, missing } from "../client/filters.js";
import { button, segmented, select, toggle } from "../ui/controls.js";
import { fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { heading } from "../ui/text.js";
import { Facets } from "./facets.js";

const MOST_SORTS = 8;
const DEFAULTS = { only: "", sort: "", reading: "", tone: "", rerank: false, cutoff: true, patches: true };

export class Options {
  element = h("aside.options", { id: "options", "aria-label": "Filters and options" });
  /** Opens and closes them on a narrow screen. */
  opener = button(
    ".opener",
    () => this.#toggle(),
    { "aria-controls": "options", "aria-expanded": false },
    icon("sliders"),
    "Filters",
  );
  #chosen = { ...DEFAULTS };
  #userId = "";
  #facets;
  #fields;
  #isAdmin;
  #actions;

  /** `fields` is the answer of GET /indexes/{i}/fields. */
  constructor(fields, isAdmin, actions) {
    this.#fields = fields;
    this.#isAdmin = isAdmin;
    this.#actions = actions;
    this.#facets = new Facets(fields, actions.changed);
    this.#draw();
  }

  get request() {
    const { only, sort, reading, tone, rerank, cutoff, patches } = this.#chosen;
    const picture = this.#fields.image_field;
    const kind = { pictures: exists(picture), texts: missing(picture) }[only];
    return {
      filter: allOf([kind, ...[...this.#facets.chosen].map(([field, value]) => equals(field, value))]),
      facets: this.#facets.names,
      sort: sort ? [sort] : [],
      prefer: reading || tone ? { reading: reading || undefined, tone: tone || undefined } : undefined,
      rerank,
      cutoff,
      patches,
      explain: true,
    };
  }

  get isFiltering() {
    return Boolean(this.request.filter);
  }

  count(facets) {
    this.#facets.show(facets);
    this.opener.classList.toggle("active", this.isFiltering);
  }

  clearFilters() {
    this.#facets.chosen.clear();
    this.#choose("only", "");
    this.#draw();
  }

  rankEverything() {
    this.#choose("cutoff", false);
    this.#draw();
  }

  #choose(name, value) {
    this.#chosen[name] = value;
    this.#actions.changed();
  }

  #toggle() {
    set(this.opener, { "aria-expanded": this.element.classList.toggle("open") });
  }

  #draw() {
    const { sampled, pictures, readable, fields } = this.#fields;
    const bound = (name) => [this.#chosen[name], (value) => this.#choose(name, value)];
    const among = (...values) => [["", "Any"], ...values.map((value) => [value, heading(value)])];
    const sorts = sortsOf(fields);
    fill(
      this.element,
      pictures > 0 && pictures < sampled && segmented("Show", among("pictures", "texts"), ...bound("only")),
      sorts.length > 0 &&
        h("label.labelled", "Sort by", select({}, [["", "Best match"], ...sorts], ...bound("sort"))),
      this.#facets.element,
      readable > 0 && [
        segmented("Reading level", among("easy", "hard"), ...bound("reading")),
        segmented("Tone", among("positive", "negative"), ...bound("tone")),
      ],
      h(
        "fieldset",
        h("legend", "Results"),
        toggle("Matches only", ...bound("cutoff")),
        toggle("Mark what matches", ...bound("patches")),
        fields.some(({ kind }) => kind === "text" || kind === "keyword") &&
          toggle("Neural re-ranking", ...bound("rerank")),
      ),
      this.#isAdmin && this.#userField(),
    );
  }

  #userField() {
    const onchange = ({ target }) => this.#actions.actAs((this.#userId = target.value.trim()) || undefined);
    return h(
      "label.labelled",
      "Search as user",
      h("input", { value: this.#userId, placeholder: "Anonymous", onchange }),
    );
  }
}

function sortsOf(fields) {
  const ends = { number: { asc: "lowest", desc: "highest" }, date: { desc: "newest", asc: "oldest" } };
  return fields
    .filter(({ kind, values }) => kind in ends && values > 1)
    .slice(0, MOST_SORTS)
    .flatMap(({ name, kind }) =>
      Object.entries(ends[kind]).map(([direction, end]) => [
        `${name}:${direction}`,
        `${heading(name)}, ${end} first`,
      ]),
    );
}
