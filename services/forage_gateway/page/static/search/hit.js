// One hit, as a card in the grid or a row in the list.

import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { written } from "../ui/text.js";
import { factsOf, headingOf, highlightsIn, passagesOf, regionsOf, titleOf } from "./describing.js";
import { picture } from "./picture.js";

const MOST_FACTS = 4;

// A card crops its picture to a square, which would leave two stray lines of a box around all of it.
const fitsTheFrame = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0) < 0.6;

/** The smallest thing that stands for a hit. */
export const token = (hit) =>
  hit.image_url ? h(".thumb", picture(hit.image_url, titleOf(hit))) : written("span.words", titleOf(hit));

export function card(hit, open, takeAsExample) {
  const title = titleOf(hit);
  return h(
    hit.image_url ? "li.hit.pictured" : "li.hit",
    { "data-id": hit.id },
    hit.image_url && h(".frame", picture(hit.image_url, "", regionsOf(hit).filter(fitsTheFrame))),
    h(
      ".words",
      h("h2", button(".title", open, written("span", title, highlightsIn(title, hit)))),
      excerpt(hit, title) ?? facts(hit),
      hit.cues?.length > 0 && written("p.because", hit.cues.map(({ label }) => label).join(" · ")),
    ),
    button(
      ".alike",
      takeAsExample,
      { "aria-label": `Like this, but… (${title})` },
      icon("like"),
      h("span", "Like this, but…"),
    ),
  );
}

/** The words that matched; failing those, the passage that did; failing that, how the text begins. */
function excerpt(hit, title) {
  const passage = passagesOf(hit).find(({ text }) => text !== title);
  const showsPassage = passage && (!hit.highlights.length || hit.snippet === title);
  const text = (showsPassage ? passage.text : hit.snippet).replace(headingOf(hit)[0], "");
  if (!text || text === title) return null;
  return written(showsPassage ? "p.snippet.passage" : "p.snippet", text, highlightsIn(text, hit));
}

function facts(hit) {
  const shown = factsOf(hit).filter(([, texts]) => texts[0] !== hit.id);
  return h(
    "p.facts",
    shown.slice(0, MOST_FACTS).map(([label, texts]) => written("span", `${label}: ${texts.join(", ")}`)),
  );
}
