// Files that are dropped or picked.

import { h } from "./dom.js";

/** `onDrop` gets the DataTransfer. While files hover, the element has the class "dropping". */
export function acceptDrops(element, onDrop) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  element.addEventListener("dragleave", (event) => {
    if (!element.contains(event.relatedTarget)) element.classList.remove("dropping");
  });
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    onDrop(event.dataTransfer);
  });
}

/** Opens the browser's file chooser. */
export function pickFiles(attributes, onPick) {
  const input = h("input", { ...attributes, type: "file", onchange: () => onPick([...input.files]) });
  input.click();
}
