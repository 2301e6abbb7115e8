// Reads a hit whose fields are not known in advance: its title, its prose, its facts and what matched.

import { heading, highlights } from "../ui/text.js";

const TITLE_FIELDS = ["title", "name", "headline", "label", "caption"];
const LONGEST_FACT = 120;
// The best patch is given even when the thing is absent. A wrong box misleads more than a weak passage.
const LIKELY_REGION = 0.5;
const LIKELY_PASSAGE = 0.2;

export const regionsOf = (hit) =>
  hit.patches.filter((patch) => patch.box && patch.probability >= LIKELY_REGION);
export const passagesOf = (hit) =>
  hit.patches.filter((patch) => patch.field && patch.probability >= LIKELY_PASSAGE);

/** The heading that a Markdown file opens with: its whole line, and its words. */
export const headingOf = ({ document }) =>
  (isFile(document) && document.text?.match?.(/^# +(.+)\s*/)) || [""];

/** An id may be a path, and then the file's name stands for it. */
export function titleOf(hit) {
  const titles = [headingOf(hit)[1], ...TITLE_FIELDS.map((field) => hit.document[field])];
  return (
    titles.find((title) => typeof title === "string" && title.trim()) ?? (hit.id.split("/").at(-1) || hit.id)
  );
}

/** A snippet is cut verbatim from one value, so its highlights can be moved to any text that it overlaps. */
export function highlightsIn(text, hit) {
  const [within, around] = [text.indexOf(hit.snippet), hit.snippet.indexOf(text)];
  if (within >= 0) return highlights(hit.highlights, [...text.slice(0, within)].length);
  return around >= 0 ? highlights(hit.highlights, -[...hit.snippet.slice(0, around)].length) : [];
}

/** The values that are read, as [field, text]. */
export const proseOf = (hit) => valuesOf(hit).filter(([, text]) => isProse(text, hit));

/** The values that are looked up, as [label, texts]. */
export function factsOf(hit) {
  const values = valuesOf(hit).filter(([, text]) => !isProse(text, hit));
  const lists = Map.groupBy(values, ([field]) => field.replace(/\.\d+(?=\.|$)/g, ""));
  return [...lists].map(([name, items]) => [heading(name), items.map(([, text]) => text)]);
}

const isProse = (text, hit) => text.length > LONGEST_FACT && text !== hit.id;

/** As `forage index` and the admin's screen describe one. */
const isFile = ({ modified, size }) => modified > 1e8 && Number.isInteger(size);

function valuesOf(hit) {
  const { modified, size } = hit.document;
  const readable = isFile(hit.document) && {
    modified: new Date(modified * 1000).toLocaleDateString("en-GB", { dateStyle: "medium" }),
    size: size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`,
  };
  const title = titleOf(hit);
  return [...leaves({ ...hit.document, ...readable })].filter(([, text]) => text.trim() && text !== title);
}

/** Each value as text, under the name that patches give it: "reviews.0.text". */
function* leaves(value, field = "") {
  if (value === null) return;
  if (typeof value !== "object") return yield [field, String(value)];
  for (const [name, inner] of Object.entries(value)) yield* leaves(inner, field ? `${field}.${name}` : name);
}
