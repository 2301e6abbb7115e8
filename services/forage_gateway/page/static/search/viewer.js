// One hit at a time, in full. What the searcher does here ranks the pages to come.

import { button, iconButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { announce, fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { counted } from "../ui/text.js";
import { contents } from "./contents.js";
import { regionsOf, titleOf } from "./describing.js";
import { example } from "./example.js";
import { picture } from "./picture.js";
import { Visit } from "./visit.js";
import { why } from "./why.js";

const STARS = [1, 2, 3, 4, 5];

export class Viewer {
  #sheet = h("section.sheet");
  #dialog;
  #actions;
  #cards;
  #hit;
  #visit;
  #bookmarks = new Set();
  #stars = new Map();

  constructor(actions) {
    this.#actions = actions;
  }

  /** `cards` maps the hits to step through to their cards. */
  open(cards, hit) {
    this.#cards = cards;
    this.#dialog = openDialog(".viewer", "Result", this.#sheet);
    set(this.#dialog, { onclose: () => this.#leave(), onkeydown: (event) => this.#onKey(event) });
    this.#show(hit);
  }

  #show(hit) {
    this.#visit?.end();
    this.#hit = hit;
    const title = titleOf(hit);
    const turns = this.#actions.turns();
    const asked = (region) => turns.find(({ number }) => region.turns.includes(number))?.q;
    const regions = regionsOf(hit).map((region) => ({ ...region, caption: region.label ?? asked(region) }));
    const { stage, form } = example(hit.image_url && picture(hit.image_url, title, regions), (turn) => {
      this.#close();
      this.#actions.searchLike(hit, turn);
    });
    const reader = h(
      ".reader",
      { tabindex: 0, role: "article", "aria-label": title },
      contents(hit),
      why(hit, turns),
    );
    fill(this.#sheet, this.#header(), stage, reader, h("footer", this.#reactions(hit), form));
    set(this.#dialog, { "aria-label": title });
    if (!this.#sheet.contains(document.activeElement) || document.activeElement.disabled) reader.focus();
    this.#visit = new Visit((action, value) => this.#actions.report(hit, action, value), reader);
  }

  #header() {
    const step = (name, label, by) =>
      iconButton(name, label, () => this.#step(by), { "data-key": name, disabled: !this.#neighbour(by) });
    return h(
      "header",
      step("previous", "Previous result", -1),
      step("next", "Next result", 1),
      h("span", `${[...this.#cards.keys()].indexOf(this.#hit) + 1} of ${this.#cards.size}`),
      iconButton("close", "Close", () => this.#close()),
    );
  }

  #reactions(hit) {
    const keep = () => {
      this.#bookmarks.add(hit.id);
      this.#actions.report(hit, "bookmark");
      set(bookmark, { "aria-pressed": true });
    };
    const bookmark = button(
      ".bookmark",
      keep,
      { "aria-pressed": this.#bookmarks.has(hit.id) },
      icon("bookmark"),
      "Bookmark",
    );
    return h(
      ".reactions",
      bookmark,
      button("", () => this.#hide(hit), icon("hide"), "Hide"),
      this.#rating(hit),
    );
  }

  #rating(hit) {
    const star = (stars) => {
      const onchange = () => {
        this.#stars.set(hit.id, stars);
        this.#visit.rating = (stars - 1) / (STARS.length - 1);
      };
      const radio = { type: "radio", name: "stars", checked: this.#stars.get(hit.id) === stars, onchange };
      return h("label", h("input.unseen", { ...radio, "aria-label": counted(stars, "star") }), icon("star"));
    };
    return h(
      ".stars",
      { role: "radiogroup", "aria-label": "How useful is it?", title: "How useful is it?" },
      STARS.map(star),
    );
  }

  #hide(hit) {
    this.#actions.report(hit, "hide");
    this.#actions.hide(hit);
    this.#hit = this.#neighbour(1) ?? this.#neighbour(-1);
    this.#close();
    announce("Hidden for this session");
  }

  #neighbour(by) {
    const hits = [...this.#cards.keys()];
    return hits[hits.indexOf(this.#hit) + by];
  }

  #step(by) {
    if (this.#neighbour(by)) this.#show(this.#neighbour(by));
  }

  #onKey(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.defaultPrevented && !event.altKey && !event.target.matches("input")) this.#step(by);
  }

  /** The dialog's own event comes later, and a search may be waiting for this visit. */
  #close() {
    this.#dialog.close();
    this.#leave();
  }

  #leave() {
    if (!this.#visit) return;
    this.#visit.end();
    this.#visit = undefined;
    this.#cards.get(this.#hit)?.querySelector("button").focus();
  }
}
