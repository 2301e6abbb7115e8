// Makes a turn of an example: all of it or a region, and what should differ.

import { button, iconButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, form, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { picture } from "./picture.js";
import { RegionPicker } from "./region.js";

/** Gives the form, and with a picture a stage to drag a box on. `search` gets { q, box }. */
export function example(shownPicture, search) {
  const change = h("input", {
    dir: "auto",
    placeholder: "but… (optional)",
    "aria-label": "What should differ",
  });
  const go = h("button.primary", "More like this");
  const submit = () => search({ q: change.value.trim() || undefined, box: picker?.box });
  const picker = shownPicture && new RegionPicker(shownPicture, { changed: relabel, chosen: submit });
  const mark = button(".mark-region", () => picker.toggle());

  function relabel() {
    go.textContent = picker.box ? "Search this region" : "More like this";
    fill(
      mark,
      icon(picker.box ? "close" : "region"),
      picker.box ? "Clear the box" : "Drag a box to search a region",
    );
  }

  if (picker) relabel();
  return {
    stage: picker && h(".stage", h(".fitted", shownPicture), mark),
    form: form(".entry", submit, change, go),
  };
}

export function chooseRegion(source, search) {
  const { stage, form } = example(picture(source, "The example"), (turn) => {
    dialog.close();
    search(turn);
  });
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = openDialog(".reframer", "Choose a region", h("", stage, h("footer", form, close)));
}
