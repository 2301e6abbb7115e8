// Two tabs, the search's hits and the recommendations, each of which may be loading or have failed.

import { button, segmented } from "../ui/controls.js";
import { announce, fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { failure } from "../ui/states.js";
import { skeleton } from "./hit-list.js";
import { found, recommended } from "./outcomes.js";

export class Results {
  // A tab's `outcome` is what it shows, and `awaited` the promise of what will replace that.
  #found = { button: button(".tab", () => this.#open(this.#found), "Results") };
  #forYou = { button: button(".tab", () => this.#recommend(), "For you") };
  #tabs = [this.#found, this.#forYou];
  #summary = h("p.summary");
  #layouts = h(".layouts");
  #body = h(".body");
  element;
  #actions;
  #current;
  #chosenLayout;

  constructor(optionsOpener, actions) {
    this.#actions = actions;
    const toolbar = h(
      ".toolbar",
      this.#tabs.map((tab) => tab.button),
      this.#summary,
      optionsOpener,
      this.#layouts,
    );
    this.element = h("section.results", { "aria-label": "Results" }, toolbar, this.#body);
  }

  /** Whether there is something to recommend from. */
  set hasLikes(hasLikes) {
    this.#forYou.button.classList.toggle("ready", hasLikes);
  }

  /** Shows a promised Listing. Resolves with its first answer, unless it failed or a later one came. */
  async search(promised, retry) {
    const outcome = await this.#load(
      this.#found,
      promised.then((listing) => found(listing, this.#actions)),
      retry,
    );
    return outcome?.answer;
  }

  focus() {
    this.#body.querySelector("button")?.focus();
  }

  remove(hit) {
    for (const { outcome } of this.#tabs) outcome?.list?.remove(hit);
  }

  /** The cues stay those of the whole list while one of them narrows it. */
  #recommend(chosen, cues) {
    const choose = (cue, offered) => this.#recommend(cue, offered);
    const promised = this.#actions
      .recommend(chosen)
      .then((listing) => recommended(listing, this.#actions, { chosen, cues, choose }));
    this.#load(this.#forYou, promised, () => this.#recommend(chosen, cues));
  }

  async #load(tab, promised, retry) {
    tab.awaited = promised;
    this.#open(tab);
    const outcome = await promised.catch((error) => ({ content: failure(error, retry) }));
    if (tab.awaited !== promised) return undefined;
    Object.assign(tab, { outcome, awaited: undefined });
    if (tab === this.#current) this.#draw();
    if (outcome.count) announce(outcome.count);
    if (this.#body.getBoundingClientRect().top < 0) scrollTo(0, 0);
    return outcome;
  }

  #open(tab) {
    set(this.#body, { "aria-busy": Boolean(tab.awaited) });
    if (tab === this.#current) return;
    this.#current = tab;
    for (const each of this.#tabs) set(each.button, { "aria-pressed": each === tab });
    this.#draw();
  }

  #draw() {
    const { awaited, outcome: { list, content, count } = { content: skeleton() } } = this.#current;
    set(this.#body, { "aria-busy": Boolean(awaited) });
    fill(this.#body, content);
    fill(this.#summary, count);
    fill(this.#layouts, list && this.#layoutSwitch(list));
  }

  #layoutSwitch(list) {
    list.layout = this.#chosenLayout ?? list.naturalLayout;
    const choices = ["grid", "list"].map((name) => [name, [icon(name), h("span.unseen", name)]]);
    return segmented("Layout", choices, list.layout, (name) => (list.layout = this.#chosenLayout = name));
  }
}
