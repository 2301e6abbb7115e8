// One searcher's session on one index.
//
//   const session = new Session(new Forage("http://127.0.0.1:7700/", key), "photos");
//   await session.begin({ q: "a dog" });
//   const listing = await session.refine({ q: "on a beach" });
//   session.events.send(listing.hits[0], "click");
//   await listing.more();

import { Events } from "./events.js";
import { path } from "./forage.js";
import { Listing, PAGE_SIZE } from "./listing.js";

/** A turn is `{ q, like, image, box }`, or some of them. Dispatches "change" when `need` has changed. */
export class Session extends EventTarget {
  id;
  events;
  /** The latest answer of GET /sessions/{id}: turns, scent and advice. */
  need = { turns: [] };
  /** Sent with every search, as Forage does not remember them: `filter`, `sort`, `facets` and the like. */
  options = {};
  #forage;
  #index;
  #userId;
  #line = Promise.resolve();

  /** Only the admin key may name a user. */
  constructor(forage, index, userId) {
    super();
    this.#forage = forage;
    this.#index = index;
    this.#userId = userId;
    this.events = new Events(forage, index);
    this.events.addEventListener("recorded", () => this.#look());
  }

  /** A new need. With no turn, it lists everything. */
  begin(turn) {
    return this.#ask({ ...turn });
  }

  /** Add a turn to the need. With none, it searches the need again, under the present `options`. */
  refine(turn) {
    return this.#ask({ ...turn, refine: true });
  }

  takeBack(number) {
    return this.#ask({ drop_turn: number, refine: true });
  }

  async complete(prefix, { like, refining, limit, signal }) {
    const body = { prefix, like, limit, session_id: refining ? this.id : undefined, user_id: this.#userId };
    return (await this.#post("complete", body, { signal })).completions;
  }

  async suggest(limit) {
    return (await this.#post("suggest", { session_id: this.id, filter: this.options.filter, limit }))
      .suggestions;
  }

  recommend(cue) {
    return this.#inOrder(async () => {
      const body = { filter: this.options.filter, cue, limit: PAGE_SIZE };
      return this.#listing(
        await this.#post("recommend", { ...body, session_id: this.id, user_id: this.#userId }),
      );
    });
  }

  #ask(request) {
    const listing = this.#inOrder(async () => {
      try {
        return await this.#search(request);
      } catch (error) {
        if (error.code !== "session_not_found") throw error;
        return this.#revive(request);
      }
    });
    // The hits are given at once, and only the next search waits for the need to be read.
    this.#line = listing.then(() => this.#read(request.image)).catch(() => {});
    return listing;
  }

  async #search(request) {
    const session = { session_id: this.id, user_id: this.#userId };
    const answer = await this.#post("search", { ...this.options, ...session, limit: PAGE_SIZE, ...request });
    this.id = answer.session_id;
    return this.#listing(answer);
  }

  /** The session has expired, so its turns are said again in a new one. */
  async #revive({ drop_turn, ...request }) {
    const kept = request.refine ? this.need.turns.filter((turn) => turn.number !== drop_turn) : [];
    this.id = undefined;
    for (const { q, like, box, upload } of kept) {
      await this.#search({ q, like, box, image: upload, refine: true, limit: 0 });
      await this.#read(upload);
    }
    return this.#search(request);
  }

  #listing(answer) {
    return new Listing(answer, async (page) => {
      const further = await this.#inOrder(() => this.#post("search", page));
      this.#look();
      return further;
    });
  }

  #look() {
    this.#line = this.#line.then(() => this.#read());
  }

  /** Forage keeps no uploaded picture, so each turn keeps its own. `upload` is that of the newest. */
  async #read(upload) {
    const need = await this.#forage.get(path`sessions/${this.id}`).catch(() => null);
    if (!need) return; // The hits matter more, and the next search reads it again.
    for (const turn of need.turns.filter((turn) => turn.image)) {
      const known = this.need.turns.find(({ number }) => number === turn.number);
      turn.upload = upload && turn === need.turns.at(-1) ? upload : known?.upload;
    }
    this.need = need;
    this.dispatchEvent(new Event("change"));
  }

  /** A search needs the session id of the one before, and should rank with the events sent before it. */
  #inOrder(job) {
    const result = this.#line.then(() => this.events.flush()).then(job);
    this.#line = result.catch(() => {});
    return result;
  }

  #post(call, body, options) {
    return this.#forage.post(path`indexes/${this.#index}/${call}`, body, options);
  }
}
