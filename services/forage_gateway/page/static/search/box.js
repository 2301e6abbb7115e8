// The search box: words, and perhaps a hit to take as an example.

import { button, iconButton } from "../ui/controls.js";
import { fill, form, h, set } from "../ui/dom.js";
import { pickFiles } from "../ui/dropping.js";
import { icon } from "../ui/icons.js";
import { languageOf } from "../ui/text.js";
import { Completions } from "./completions.js";
import { token } from "./hit.js";

// There the keyboard covers the hits for as long as the box has the focus.
const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

export class SearchBox {
  element;
  #input = h("input", { type: "text", dir: "auto", enterkeyhint: "search", "aria-label": "Search" });
  #lead = h(".lead");
  #fresh = button(".fresh", () => this.#submit(false), { title: "Shift+Enter" }, "New search");
  #go = h("button.primary.go");
  #completions;
  #actions;
  #hasPictures;
  #example;
  #hasNeed = false;

  constructor(hasPictures, actions) {
    this.#actions = actions;
    this.#hasPictures = hasPictures;
    this.#completions = new Completions(
      this.#input,
      (prefix, more) =>
        actions.complete(prefix, { ...more, like: this.#example?.id, refining: this.#refines }),
      () => this.#submit(this.#refines),
    );
    const pick = () => pickFiles({ accept: "image/*,.heic" }, ([file]) => actions.upload(file));
    this.element = form(
      ".box",
      () => this.#submit(this.#refines),
      { role: "search" },
      this.#lead,
      this.#input,
      hasPictures && iconButton("picture", "Search by a picture", pick),
      this.#fresh,
      this.#go,
      this.#completions.element,
    );
    set(this.#input, {
      oninput: () => set(this.#input, { lang: languageOf(this.#input.value) }),
      onkeydown: (event) => this.#onKey(event),
      onpaste: (event) => this.#onPaste(event),
    });
    this.#draw();
  }

  /** Whether Enter adds to the present need. */
  set refining(hasNeed) {
    this.#hasNeed = hasNeed;
    this.#draw();
  }

  focus() {
    if (!isTouchScreen()) this.#input.focus({ preventScroll: true });
  }

  attach(hit) {
    this.#example = hit;
    this.#draw();
    this.#input.focus();
  }

  /** The turn that the box holds, which leaves it empty. */
  take() {
    const turn = { q: this.#input.value.trim() || undefined, like: this.#example?.id };
    this.#input.value = "";
    set(this.#input, { lang: undefined });
    this.#example = undefined;
    this.#completions.close();
    this.#draw();
    return turn;
  }

  get #refines() {
    return this.#hasNeed && !this.#example;
  }

  #submit(refines) {
    const turn = this.take();
    if (refines && !turn.q) return;
    if (isTouchScreen()) this.#input.blur();
    this.#actions[refines ? "refine" : "begin"](turn.q || turn.like ? turn : undefined);
  }

  #onKey(event) {
    if (event.isComposing) return;
    if (event.key === "Backspace" && !this.#input.value) this.attach(undefined);
    if (event.key === "Enter" && event.shiftKey) {
      event.preventDefault();
      this.#submit(false);
    }
  }

  #onPaste(event) {
    const picture = [...event.clipboardData.files].find((file) => file.type.startsWith("image/"));
    if (!picture || !this.#hasPictures) return;
    event.preventDefault();
    this.#actions.upload(picture);
  }

  #draw() {
    const remove = iconButton("close", "Remove the example", () => this.attach(undefined));
    fill(
      this.#lead,
      this.#example
        ? h(".chip", "Like", token(this.#example), remove)
        : icon(this.#refines ? "plus" : "search"),
    );
    this.#input.placeholder = this.#prompt;
    this.#fresh.hidden = !this.#refines;
    fill(this.#go, icon("next"), h("span", this.#refines ? "Refine" : "Search"));
  }

  get #prompt() {
    if (this.#example) return "but… (what should differ?)";
    if (this.#refines)
      return this.#hasPictures ? "Add a detail, or “no people”" : "Add a detail, or rule one out";
    return this.#hasPictures ? "Describe it, or drop a picture" : "Ask in your own words";
  }
}
