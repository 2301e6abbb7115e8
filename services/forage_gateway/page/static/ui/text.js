// Shows people's text and figures.

import { h } from "./dom.js";

// The language picks the font and the room between lines, and a screen reader's voice.
const SCRIPTS = {
  my: /\p{Script=Myanmar}/u,
  th: /\p{Script=Thai}/u,
  ja: /\p{Script=Hiragana}|\p{Script=Katakana}/u,
  ko: /\p{Script=Hangul}/u,
  zh: /\p{Script=Han}/u,
};

export const languageOf = (text) => Object.keys(SCRIPTS).find((language) => SCRIPTS[language].test(text));

/** An element with text from a document or a user, with `marks` of { start, end, kind } drawn on it. */
export const written = (selector, text, marks = []) =>
  h(selector, { lang: languageOf(text), dir: "auto" }, marks.length ? marked(text, marks) : text);

export const highlights = (spans, shift = 0) =>
  spans.map(([start, end]) => ({ start: start + shift, end: end + shift, kind: "word" }));

function marked(text, marks) {
  const points = [...text]; // Offsets count code points, where a string's indexes count UTF-16 units.
  const inside = marks
    .flatMap(({ start, end }) => [start, end])
    .filter((cut) => 0 < cut && cut < points.length);
  const cuts = [...new Set([0, ...inside, points.length])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const piece = points.slice(cuts[at], end).join("");
    const kinds = marks.filter((mark) => mark.start < end && end <= mark.end).map((mark) => mark.kind);
    return kinds.length ? h(["mark", ...kinds].join("."), piece) : piece;
  });
}

export const number = (value) => value.toLocaleString("en");

export const decimal = (value) => value.toFixed(2).replace("-0.00", "0.00");

export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;

/** A field's name as a heading: "display_time" is "Display time". */
export const heading = (name) => name.replace(/[_.]+/g, " ").replace(/^./, (first) => first.toUpperCase());

export function moment(time) {
  const text = new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: time }, text);
}

/** The API's messages put names in backticks. */
export const withCode = (message) => message.split("`").map((part, at) => (at % 2 ? h("code", part) : part));
