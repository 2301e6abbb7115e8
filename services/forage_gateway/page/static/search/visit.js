// Watches one visit to one hit, and reports it: the click, the time spent, how far it was read, its rating.

export class Visit {
  /** 0 to 1. Several ratings would be averaged, so only the one that stands is sent. */
  rating;
  #report;
  #since = performance.now();
  #furthest = 0;
  #ended = new AbortController();

  /** `report` takes an action and its value. `scroller` holds what there is to read. */
  constructor(report, scroller) {
    this.#report = report;
    report("click");
    const { signal } = this.#ended;
    scroller.addEventListener("scroll", () => this.#scrolled(scroller), { signal, passive: true });
    // The last event that a closing tab is sure to get. Time in a hidden tab is not attention either.
    document.addEventListener("visibilitychange", () => this.#settle(), { signal });
  }

  end() {
    this.#ended.abort();
    this.#settle();
  }

  #scrolled({ scrollTop, clientHeight, scrollHeight }) {
    this.#furthest = Math.max(this.#furthest, Math.min((scrollTop + clientHeight) / scrollHeight, 1));
  }

  /** Forage adds dwells up, so each stretch is sent once. */
  #settle() {
    if (this.#since !== undefined) this.#report("dwell", (performance.now() - this.#since) / 1000);
    if (this.#furthest) this.#report("scroll", this.#furthest);
    if (this.rating !== undefined) this.#report("rate", this.rating);
    this.#since = document.hidden ? undefined : performance.now();
    this.#furthest = 0;
    this.rating = undefined;
  }
}
