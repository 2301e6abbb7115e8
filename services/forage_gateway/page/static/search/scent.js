// Says whether the present need is still paying off.

import { h } from "../ui/dom.js";

const BARS = 4;

export class Scent {
  #bars = Array.from({ length: BARS }, () => h("i"));
  #words = h("span");
  element = h(
    ".scent",
    { role: "status" },
    h("span.signal", { "aria-hidden": true }, this.#bars),
    this.#words,
  );

  show(need) {
    const { lit, words, why } = reading(need);
    this.#bars.forEach((bar, at) => bar.classList.toggle("lit", at < lit));
    // A status is read out whenever it is written, even with the same words.
    if (this.#words.textContent !== words) this.#words.textContent = words;
    this.element.title = why;
    this.element.classList.toggle("fading", need.advice === "leave");
    this.element.hidden = need.degraded.length > 0;
  }
}

function reading({ scent, advice, gain }) {
  if (advice === "leave") {
    const why = "These pages have given you less than this session's others did.";
    return { lit: 1, words: "The scent is fading: try something else", why };
  }
  if (!scent) return { lit: 0, words: "No scent yet", why: "Open what looks promising, and Forage follows." };
  const why = `${gain.here.toFixed(1)} useful visits a page here, and ${gain.session.toFixed(1)} over the session.`;
  return { lit: Math.min(2 + Math.floor(gain.here), BARS), words: "On the scent", why };
}
