// Tells Forage what the searcher does with hits.

import { path } from "./forage.js";

const RETRY_MS = 3000;
const MOST_AT_ONCE = 100;

/** Dispatches "recorded" when events have taken effect. */
export class Events extends EventTarget {
  #forage;
  #path;
  #unsent = [];
  #underWay = new Set();

  constructor(forage, index) {
    super();
    this.#forage = forage;
    this.#path = path`indexes/${index}/events`;
  }

  /** `hit` is from a Listing. `value` is the seconds of a dwell, or 0 to 1 for scroll and rate. */
  send(hit, action, value) {
    // With an id, an event that is sent twice counts once, so it is safe to try again.
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#unsent.push({
      event_id: id,
      query_id: hit.query_id,
      object_id: hit.id,
      action_name: action,
      value,
    });
    queueMicrotask(() => this.flush());
  }

  /** Resolves once all that was sent so far has been answered. Await it before asking for a page. */
  async flush() {
    while (this.#unsent.length) {
      const delivery = this.#deliver(this.#unsent.splice(0, MOST_AT_ONCE));
      this.#underWay.add(delivery);
      delivery.then(() => this.#underWay.delete(delivery));
    }
    await Promise.all(this.#underWay);
  }

  async #deliver(batch) {
    try {
      // keepalive lets the call outlive a closing tab. sendBeacon could not carry the key.
      await this.#forage.post(this.#path, batch, { keepalive: true });
      this.dispatchEvent(new Event("recorded"));
    } catch (error) {
      if (!error.isPassing) return;
      setTimeout(() => {
        this.#unsent.push(...batch);
        this.flush();
      }, RETRY_MS);
    }
  }
}
