// What a Listing looks like: its `content` on the screen, the HitList in that, and its `count` in words.

import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { notice, state } from "../ui/states.js";
import { counted, number, written } from "../ui/text.js";
import { HitList } from "./hit-list.js";

const WITHOUT = {
  encoder: "The encoder is down, so these match your words and not your meaning.",
  completion: "Typos were not mended, as the completion service is down.",
  patches: "What matches is not marked, as the patches service is down.",
  rerank: "These are not re-ranked, as that service is down.",
};

export function found(listing, actions) {
  const { answer } = listing;
  const { total, total_is_exact, corrected_q, degraded } = answer;
  const list = total ? new HitList(listing, actions) : undefined;
  const unmend = button(".link", actions.unmend, "Search as typed");
  const content = [
    degraded.map((service) =>
      notice("warning", WITHOUT[service] ?? `These were found without \`${service}\`.`),
    ),
    corrected_q && h("p.correction", "Showing results for ", written("strong", corrected_q), ". ", unmend),
    list?.element ??
      state(
        "search",
        "Nothing matches",
        "Nothing here is close enough to what you asked for.",
        actions.waysOut(),
      ),
  ];
  const count = total_is_exact ? counted(total, "result") : `${number(total)}+ results`;
  return { answer, list, content, count };
}

export function recommended(listing, actions, { chosen, choose, cues = listing.answer.cues }) {
  const { total } = listing.answer;
  const list = total ? new HitList(listing, actions) : undefined;
  const chip = ({ label }) => {
    const attributes = { "aria-pressed": label === chosen, "data-key": label };
    return button(
      ".offer",
      () => choose(label === chosen ? undefined : label, cues),
      attributes,
      written("span", label),
    );
  };
  const content = [
    cues.length > 0 &&
      h(".cues", { role: "group", "aria-label": "Cues" }, h("span", "In what you liked"), cues.map(chip)),
    list?.element ??
      state(
        "star",
        "Nothing to recommend yet",
        "Open, bookmark or rate a few results, and more of their kind gather here.",
      ),
  ];
  return { list, content, count: counted(total, "recommendation") };
}
