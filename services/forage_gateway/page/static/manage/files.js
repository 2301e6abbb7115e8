// Turns files into documents: a picture or a text is one, and a file of records holds many.

import { dataUrl } from "../client/forage.js";

const RECORDS = {
  json: "application/json",
  jsonl: "application/x-ndjson",
  ndjson: "application/x-ndjson",
  csv: "text/csv",
  tsv: "text/csv",
};
const TEXTS = ["txt", "md", "markdown"];
const PICTURES = ["heic", "heif", "hif"]; // Beside those that the browser knows to be pictures.
const LARGEST_BYTES = 74e6; // In base64, it just fits a request's body.
const COUNTER = /^(img|dsc|pxl)?[\d\s-]*$/i;

/** The body for POST /indexes/{i}/documents. `id` is the file's path within what was dropped. */
export async function documentsOf({ file, id }, { id_field = "id", image_field = "image" }) {
  const [, stem, suffix = ""] = file.name.match(/^(.*?)(?:\.([^.]*))?$/s);
  const kind = suffix.toLowerCase();
  if (file.size > LARGEST_BYTES)
    throw new Error(`It is over ${LARGEST_BYTES / 1e6} MB. \`forage index\` sends records in parts.`);
  if (Object.hasOwn(RECORDS, kind)) return new Blob([file], { type: RECORDS[kind] });

  const words = stem.replaceAll("_", " ");
  const document = {
    [id_field]: id,
    name: COUNTER.test(words) ? undefined : words,
    modified: Math.floor(file.lastModified / 1000),
    size: file.size,
  };
  if (TEXTS.includes(kind)) return [{ ...document, text: await textOf(file) }];
  if (file.type.startsWith("image/") || PICTURES.includes(kind))
    return [{ ...document, [image_field]: await dataUrl(file) }];
  throw new Error("Forage reads pictures, .txt and .md texts, and records in JSON, JSON Lines or CSV.");
}

async function textOf(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  }
}

export const named = (file) => ({ file, id: file.name });

/** The files of a drop, with those in its folders. Hidden ones are left out. */
export async function droppedFiles({ items }) {
  // The items are gone once the drop's event has returned, so they are all taken first.
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  return (
    await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? within(entry) : named(file))))
  ).flat();
}

async function within(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), id: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    for (const inner of batch) files.push(...(await within(inner)));
  }
  return files;
}
