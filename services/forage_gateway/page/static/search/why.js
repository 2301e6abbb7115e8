// "Why this result": what each signal and each turn added to the score.

import { bar } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { decimal, heading, written } from "../ui/text.js";

const SIGNALS = {
  words: "Your words",
  code: "Its code",
  text: "Meaning of the text",
  picture: "The whole picture",
  patches: "Parts of the picture",
  composer: "The trained model of changes",
  session: "The trained model of turns",
  feedback: "What you opened",
  profile: "Your past likes",
  rerank: "Neural re-ranking",
  agreement: "Likeness to the best results",
  preference: "Reading level and tone",
};

export function why({ explain, cues }, turns) {
  const turnName = (number) => turns.find((turn) => turn.number === Number(number))?.q ?? "The example";
  const named = (values, name) => Object.entries(values ?? {}).map(([key, value]) => [name(key), value]);
  const groups = [
    ["By signal", named(explain?.signals, (signal) => SIGNALS[signal] ?? heading(signal))],
    ["By turn", turns.length > 1 ? named(explain?.turns, turnName) : []],
    ["Cues that it shares with your likes", (cues ?? []).map(({ label, scent }) => [label, scent])],
  ].filter(([, parts]) => parts.length);
  if (!groups.length) return null;
  return h(
    "section.why",
    h("h3", "Why this result"),
    groups.map(([caption, parts]) => shares(caption, parts)),
  );
}

function shares(caption, parts) {
  const whole = parts.reduce((sum, [, value]) => sum + Math.abs(value), 0);
  const row = ([name, value]) =>
    h(
      "tr",
      h("th", { scope: "row" }, written("span", name)),
      h("td", bar(value / whole, value < 0 ? ".against" : "")),
      h("td", decimal(value)),
    );
  return h("table", h("caption", caption), h("tbody", parts.toSorted(([, a], [, b]) => b - a).map(row)));
}
