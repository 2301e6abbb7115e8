// The search screen. Its parts know nothing of each other: they call the actions here.

import { dataUrl } from "../client/forage.js";
import { Session } from "../client/session.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { acceptDrops } from "../ui/dropping.js";
import { SearchBox } from "./box.js";
import { Options } from "./options.js";
import { Results } from "./results.js";
import { Trail } from "./trail.js";
import { Viewer } from "./viewer.js";

// The strength above which a visit is a like.
const LIKED = 0.25;

export class SearchScreen {
  element = h(".search-screen");
  index;
  #forage;
  #session;
  #box;
  #trail;
  #options;
  #results;
  #lastTurn;
  /** Known at once, where the session tells of its turns only after the search. */
  #hasTurns = false;
  /** The hits that were taken as examples, by id, for the trail to show. */
  #examples = new Map();

  /** `fields` is the answer of GET /indexes/{i}/fields. */
  constructor(forage, index, fields, me) {
    this.#forage = forage;
    this.index = index;
    const hasPictures = fields.pictures > 0;
    const asks = { begin: (turn) => this.#begin(turn), refine: (turn) => this.#refine(turn) };
    this.#box = new SearchBox(hasPictures, {
      ...asks,
      complete: (prefix, context) => this.#session.complete(prefix, context),
      upload: (file) => this.#upload(file),
    });
    this.#trail = new Trail(this.#examples, {
      ...asks,
      takeBack: (number) => this.#takeBack(number),
      suggest: (limit) => this.#session.suggest(limit),
    });
    this.#options = new Options(fields, me.is_admin, {
      changed: () => this.#refine(),
      actAs: (userId) => this.#open(userId),
    });
    const viewer = new Viewer({
      report: (hit, action, value) => this.#session.events.send(hit, action, value),
      searchLike: (hit, turn) => {
        this.#examples.set(hit.id, hit);
        this.#begin({ ...turn, like: hit.id });
      },
      hide: (hit) => this.#results.remove(hit),
      turns: () => this.#session.need.turns,
    });
    this.#results = new Results(this.#options.opener, {
      view: (hits, hit) => viewer.open(hits, hit),
      takeAsExample: (hit) => {
        this.#examples.set(hit.id, hit);
        this.#box.attach(hit);
      },
      recommend: (cue) => this.#session.recommend(cue),
      waysOut: () => this.#waysOut(),
      searchAgain: () => this.#refine(),
      unmend: () => this.#unmend(),
    });
    const asking = h(
      "section.asking",
      { "aria-label": "Your search" },
      this.#box.element,
      this.#trail.element,
    );
    const skip = button(".skip", () => this.#results.focus(), "Skip to the results");
    fill(this.element, asking, skip, h(".finding", this.#options.element, this.#results.element));
    if (hasPictures) acceptDrops(this.element, ({ files }) => this.#upload(files[0]));
    this.#open();
  }

  focus() {
    this.#box.focus();
  }

  #open(userId) {
    const session = new Session(this.#forage, this.index, userId);
    session.addEventListener("change", () => {
      if (session !== this.#session) return;
      this.#trail.show(session.need);
      this.#results.hasLikes = session.need.visits.some(({ strength }) => strength > LIKED);
    });
    this.#session = session;
    this.#begin();
  }

  #begin(turn) {
    this.#hasTurns = Boolean(turn);
    this.#search(() => this.#session.begin(turn), turn);
  }

  #refine(turn) {
    this.#hasTurns ||= Boolean(turn);
    this.#search(() => this.#session.refine(turn), turn);
  }

  #takeBack(number) {
    this.#hasTurns = this.#session.need.turns.length > 1;
    this.#search(() => this.#session.takeBack(number));
    this.focus();
  }

  async #upload(file) {
    this.#begin({ q: this.#box.take().q, image: await dataUrl(file) });
  }

  async #search(ask, turn) {
    this.#session.options = this.#options.request;
    this.#lastTurn = turn;
    this.#box.refining = this.#hasTurns;
    const answer = await this.#results.search(ask(), () => this.#search(ask, turn));
    // The button that began this may have gone with what it changed.
    if (document.activeElement === document.body) this.focus();
    if (!answer) return;
    this.#options.count(answer.facets);
    // More words would not find more, so the next ones begin afresh.
    if (!answer.total) this.#box.refining = false;
  }

  /** Say the last turn again, exactly as it was typed. */
  #unmend() {
    const drop_turn = this.#session.need.turns.at(-1)?.number;
    this.#refine({ ...this.#lastTurn, drop_turn, typos: false });
  }

  /** What to offer when nothing matches. */
  #waysOut() {
    if (this.#options.isFiltering)
      return button(".primary", () => this.#options.clearFilters(), "Clear the filters");
    return [
      button(".primary", () => this.#options.rankEverything(), "Show the nearest anyway"),
      button("", () => this.#begin(), "Start over"),
    ];
  }
}
