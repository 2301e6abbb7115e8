// A Listing as a grid or a list that grows as it is scrolled.

import { button } from "../ui/controls.js";
import { announce, fill, h } from "../ui/dom.js";
import { notice } from "../ui/states.js";
import { counted } from "../ui/text.js";
import { card } from "./hit.js";

// Short, since the later a page is asked for, the more of the searcher's behaviour ranks it.
const LOOKAHEAD = "200px";

export const skeleton = () =>
  h(
    ".hits",
    { "data-layout": "grid", "aria-hidden": true },
    Array.from({ length: 12 }, () => h(".skeleton")),
  );

export class HitList {
  #hits = h("ol.hits");
  #end = h(".end");
  element = h("", this.#hits, this.#end);
  #more = button("", () => this.#extend(), "Show more");
  #watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#extend(), {
    rootMargin: LOOKAHEAD,
  });
  /** Each hit that is shown, with its card. */
  #cards = new Map();
  #listing;
  #actions;

  constructor(listing, actions) {
    this.#listing = listing;
    this.#actions = actions;
    this.#append(listing.hits);
  }

  get naturalLayout() {
    const { hits } = this.#listing;
    return hits.filter((hit) => hit.image_url).length * 2 >= hits.length ? "grid" : "list";
  }

  get layout() {
    return this.#hits.dataset.layout;
  }

  set layout(name) {
    this.#hits.dataset.layout = name;
  }

  remove({ id }) {
    for (const [hit, card] of this.#cards) {
      if (hit.id !== id) continue;
      card.remove();
      this.#cards.delete(hit);
    }
  }

  #append(hits) {
    for (const hit of hits) {
      const open = () => this.#actions.view(new Map(this.#cards), hit);
      this.#cards.set(hit, this.#hits.appendChild(card(hit, open, () => this.#actions.takeAsExample(hit))));
    }
    fill(this.#end, this.#listing.hasMore && this.#more);
    if (this.#listing.hasMore) this.#watcher.observe(this.#more);
  }

  async #extend() {
    this.#watcher.disconnect();
    const hadFocus = this.#end.contains(document.activeElement);
    fill(this.#end, h(".spinner"));
    try {
      const hits = await this.#listing.more();
      this.#append(hits);
      announce(counted(hits.length, "more result"));
      if (hadFocus) this.#cards.get(hits[0])?.querySelector("button").focus();
    } catch (error) {
      const retry = error.isPassing ? () => this.#extend() : this.#actions.searchAgain;
      fill(
        this.#end,
        notice("danger", error.message, button("", retry, error.isPassing ? "Try again" : "Search again")),
      );
    }
  }
}
