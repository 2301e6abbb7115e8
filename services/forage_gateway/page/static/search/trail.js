// The need as a trail of turns that can be taken back, with its scent, and what to ask next.

import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { hint } from "../ui/states.js";
import { written } from "../ui/text.js";
import { chooseRegion } from "./example.js";
import { token } from "./hit.js";
import { picture } from "./picture.js";
import { Scent } from "./scent.js";

const SUGGESTED = 5;

export class Trail {
  #turns = h("ol.turns", { "aria-label": "Turns" });
  #suggestions = h(".suggestions", { role: "group", "aria-label": "Suggestions" });
  #scent = new Scent();
  #status = h(".status", { hidden: true });
  element = h(".trail", this.#turns, this.#suggestions, this.#status);
  #examples;
  #actions;
  #shown;

  /** `examples` are the hits that a turn's `like` may name, by id. */
  constructor(examples, actions) {
    this.#examples = examples;
    this.#actions = actions;
    const startOver = button(".link", () => actions.begin(), "Start over");
    fill(this.#status, this.#scent.element, startOver);
  }

  show(need) {
    this.#scent.show(need);
    // Events change the scent far more often than the turns.
    const turns = JSON.stringify(need.turns);
    if (turns === this.#shown) return;
    this.#shown = turns;
    this.#turns.hidden = this.#status.hidden = !need.turns.length;
    fill(
      this.#turns,
      need.turns.map((turn) => this.#turn(turn)),
    );
    fill(
      this.#suggestions,
      !need.turns.length && hint("Search, then keep typing to refine. What you open steers what comes next."),
    );
    this.#suggest();
  }

  #turn(turn) {
    const name = turn.q ? `“${turn.q}”` : "the example";
    return h(
      turn.weight ? "li.chip" : "li.chip.overruled",
      { title: !turn.weight && "A later turn has overruled this one" },
      this.#example(turn),
      turn.q && written("span.words", turn.q),
      iconButton("close", `Take back ${name}`, () => this.#actions.takeBack(turn.number)),
    );
  }

  #example({ like, upload, box, q }) {
    if (!like && !upload) return null;
    const hit = this.#examples.get(like);
    const source = upload ?? hit?.image_url;
    const reframe = () =>
      chooseRegion(source, (turn) => this.#actions.begin({ ...turn, like, image: upload }));
    const name = "Choose a region of the example";
    return [
      box ? "Region of" : "Like",
      source
        ? button(
            ".bare",
            reframe,
            { "aria-label": name, title: name },
            h(".thumb", picture(source, "", box ? [{ box }] : [])),
          )
        : hit && token(hit),
      q && "but",
    ];
  }

  async #suggest() {
    const turns = this.#shown;
    const suggestions = await this.#actions.suggest(SUGGESTED).catch(() => []);
    if (turns !== this.#shown || !suggestions.length) return;
    const offer = ({ text }) =>
      button(".offer", () => this.#actions.refine({ q: text }), icon("plus"), written("span", text));
    fill(this.#suggestions, suggestions.map(offer));
  }
}
