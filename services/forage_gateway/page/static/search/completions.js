// Completions under an input, as WAI-ARIA's combobox pattern describes.

import { fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { written } from "../ui/text.js";

const SHOWN = 7;
const LONGEST_PREFIX = 200;

export class Completions {
  element = h("ul.completions", {
    id: "completions",
    role: "listbox",
    "aria-label": "Completions",
    hidden: true,
  });
  #input;
  #complete;
  #onChoice;
  #asking;
  #typed = "";
  #texts = [];
  /** The place of the one that the arrow keys have reached; -1 for what was typed. */
  #active = -1;

  constructor(input, complete, onChoice) {
    this.#input = input;
    this.#complete = complete;
    this.#onChoice = onChoice;
    set(input, {
      role: "combobox",
      autocomplete: "off",
      "aria-autocomplete": "list",
      "aria-controls": this.element.id,
      "aria-expanded": false,
      oninput: () => (input.value ? this.#ask() : this.close()),
      onkeydown: (event) => this.#onKey(event),
      onblur: () => this.close(),
    });
    // A press would take the focus from the input, and so close the list before the click.
    this.element.addEventListener("mousedown", (event) => event.preventDefault());
  }

  close() {
    this.#asking?.abort();
    this.#show([]);
  }

  async #ask() {
    this.#typed = this.#input.value;
    if (this.#typed.length > LONGEST_PREFIX) return this.close();
    this.#asking?.abort();
    const { signal } = (this.#asking = new AbortController());
    // Searching works without completions, so a failure here is not worth a message.
    const completions = await this.#complete(this.#typed, { limit: SHOWN, signal }).catch(() => []);
    if (!signal.aborted) this.#show(completions.map(({ text }) => text));
  }

  #show(texts) {
    this.#texts = texts;
    fill(
      this.element,
      texts.map((text, at) => this.#option(text, at)),
    );
    this.element.hidden = !texts.length;
    set(this.#input, { "aria-expanded": texts.length > 0 });
    this.#activate(-1);
  }

  #option(text, at) {
    const typed = text.startsWith(this.#typed.toLowerCase()) ? [...this.#typed].length : 0;
    const onclick = () => {
      this.#input.value = text;
      this.#onChoice();
    };
    const words = written("span", text, typed ? [{ start: 0, end: typed, kind: "typed" }] : []);
    return h("li", { id: `completion-${at}`, role: "option", onclick }, icon("search"), words);
  }

  #activate(active) {
    this.#active = active;
    [...this.element.children].forEach((option, at) => set(option, { "aria-selected": at === active }));
    set(this.#input, { "aria-activedescendant": this.element.children[active]?.id });
  }

  #onKey(event) {
    if (event.isComposing) return;
    if (event.key === "Escape") return this.close();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    if (!this.#texts.length) return this.#ask();
    this.#asking.abort(); // A late answer would replace the list under the keys.
    const places = this.#texts.length + 1;
    this.#activate(((this.#active + 1 + step + places) % places) - 1);
    this.#input.value = this.#texts[this.#active] ?? this.#typed;
  }
}
