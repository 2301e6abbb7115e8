// The hits of one search or recommendation, a page at a time.

export const PAGE_SIZE = 20;
const LAST_POSITION = 10_000;

export class Listing {
  /** The first answer, with `total`, `facets` and the rest. */
  answer;
  /** Each also has the `query_id` that its events need. */
  hits = [];
  #search;
  #offset = 0;

  constructor(answer, search) {
    this.answer = answer;
    this.#search = search;
    this.#add(answer);
  }

  get hasMore() {
    return this.#offset < Math.min(this.answer.total, LAST_POSITION);
  }

  /** The next page's hits. Forage ranks them now, with all that the searcher has done so far. */
  async more() {
    return this.#add(
      await this.#search({ query_id: this.answer.query_id, offset: this.#offset, limit: PAGE_SIZE }),
    );
  }

  #add({ query_id, hits }) {
    // A hidden or deleted document leaves its page short, and still takes up its position.
    this.#offset += PAGE_SIZE;
    const added = hits.map((hit) => ({ ...hit, query_id }));
    this.hits.push(...added);
    return added;
  }
}
