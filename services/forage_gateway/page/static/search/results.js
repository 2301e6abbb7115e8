// The hits of a search, or the recommendations, and the states in between.

import { button, segmented } from "../ui/controls.js";
import { announce, fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { failure, notice, state } from "../ui/states.js";
import { counted, number, written } from "../ui/text.js";
import { HitList, skeleton } from "./hit-list.js";

const WITHOUT = {
  encoder: "The encoder is down, so these match your words and not your meaning.",
  completion: "Typos were not mended, as the completion service is down.",
  patches: "Matches are not marked, as the patches service is down.",
  rerank: "These are not re-ranked, as that service is down.",
};

export class Results {
  #summary = h("p.summary");
  #layoutSwitch = h(".layouts");
  #body = h(".body");
  #foundTab = button(".tab", () => this.#showFound(), "Results");
  #forYouTab = button(".tab", () => this.#recommend(), "For you");
  element;
  #actions;
  /** What the "Results" tab holds, while the other is open. */
  #found = {};
  #list;
  #chosenLayout;
  #latest;

  constructor(optionsOpener, actions) {
    this.#actions = actions;
    const toolbar = h(".toolbar", this.#foundTab, this.#forYouTab, this.#summary, optionsOpener, this.#layoutSwitch);
    this.element = h("section.results", { "aria-label": "Results" }, toolbar, this.#body);
    fill(this.#body, skeleton());
  }

  /** Whether there is something to recommend from. */
  set likes(hasLikes) {
    this.#forYouTab.classList.toggle("ready", hasLikes);
  }

  /** Shows a promised Listing, and resolves with it unless it failed or a later one came. */
  async search(asked, retry) {
    this.#select(this.#foundTab);
    const listing = await this.#load(asked, retry);
    if (!listing) return null;
    const { total, total_is_exact, took_ms, corrected_q } = listing.answer;
    const count = total_is_exact ? counted(total, "result") : `${number(total)}+ results`;
    const list = total > 0 && new HitList(listing, this.#actions);
    const content = [
      listing.degraded.map((service) => notice("warning", WITHOUT[service] ?? `These were found without \`${service}\`.`)),
      corrected_q && this.#correction(corrected_q),
      list ? list.element : state("search", "Nothing matches", "Nothing here is close enough to what you asked for.", this.#actions.waysOut()),
    ];
    this.#found = { list, content, summary: `${count} in ${number(took_ms)} ms` };
    this.#showFound();
    announce(corrected_q ? `${count} for ${corrected_q}` : count);
    if (this.element.getBoundingClientRect().top < 0) scrollTo(0, 0);
    return listing;
  }

  focus() {
    this.#body.querySelector("button")?.focus();
  }

  remove(hit) {
    for (const list of [this.#list, this.#found.list]) if (list) list.remove(hit);
  }

  #correction(q) {
    const unmend = button(".link", this.#actions.unmend, "Search as typed");
    return h("p.correction", "Showing results for ", written("strong", q), ". ", unmend);
  }

  #showFound() {
    this.#latest = null;
    this.#select(this.#foundTab);
    this.#show(this.#found);
  }

  async #recommend(cue, offered) {
    this.#select(this.#forYouTab);
    const listing = await this.#load(this.#actions.recommend(cue), () => this.#recommend(cue, offered));
    if (!listing) return;
    const { total, cues } = listing.answer;
    const list = total > 0 && new HitList(listing, this.#actions);
    const chip = ({ label }) => {
      const choose = () => this.#recommend(label === cue ? undefined : label, offered ?? cues);
      return button(".offer", choose, { "aria-pressed": label === cue, "data-key": label }, written("span", label));
    };
    const chips = (offered ?? cues).map(chip);
    const content = [
      chips.length > 0 && h(".cues", { role: "group", "aria-label": "Cues" }, h("span", "What you liked has"), chips),
      list ? list.element : state("star", "Nothing to recommend yet", "Open, bookmark or rate a few results, and more of their kind gather here."),
    ];
    this.#show({ list, content, summary: total ? counted(total, "recommendation") : "" });
    announce(counted(total, "recommendation"));
  }

  /** The old hits stay, dimmed, until the new ones come. */
  async #load(asked, retry) {
    this.#latest = asked;
    set(this.#body, { "aria-busy": true });
    try {
      const listing = await asked;
      return asked === this.#latest ? listing : null;
    } catch (error) {
      if (asked === this.#latest) this.#show({ content: failure(error, retry) });
      return null;
    }
  }

  #select(chosen) {
    for (const tab of [this.#foundTab, this.#forYouTab]) set(tab, { "aria-pressed": tab === chosen });
  }

  #show({ list, content, summary = "" }) {
    this.#list = list;
    this.#summary.textContent = summary;
    set(this.#body, { "aria-busy": false });
    fill(this.#body, content);
    if (!list) return fill(this.#layoutSwitch);
    list.layout = this.#chosenLayout ?? list.naturalLayout;
    const choices = ["grid", "list"].map((name) => [name, [icon(name), h("span.unseen", name)]]);
    fill(this.#layoutSwitch, segmented("Layout", choices, list.layout, (name) => (list.layout = this.#chosenLayout = name)));
  }
}
