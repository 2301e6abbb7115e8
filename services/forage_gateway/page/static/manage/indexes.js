// The indexes, and their deletion.

import { path } from "../client/forage.js";
import { linkTo } from "../masthead.js";
import { iconButton, table } from "../ui/controls.js";
import { confirmed } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { hint } from "../ui/states.js";
import { counted, number } from "../ui/text.js";
import { panel } from "./panel.js";

export function indexesPanel(forage, onDelete) {
  async function remove({ name, documents }) {
    const loss = `Its ${counted(documents, "document")}, and all that was learnt of its users, cannot be brought back.`;
    if (!(await confirmed(`Delete ${name}?`, loss, "Delete"))) return;
    shown.refresh(() => forage.call("DELETE", path`indexes/${name}`).then(() => onDelete()));
  }

  const row = (index) => [
    h("a", { href: linkTo({ index: index.name }) }, index.name),
    number(index.documents),
    index.language,
    h("span.quiet", index.text_model),
    iconButton("trash", `Delete ${index.name}`, () => remove(index), { "data-key": index.name }),
  ];
  const shown = panel("Indexes", async () => {
    const indexes = await forage.get("indexes");
    if (!indexes.length) return hint("None yet. Adding files creates one.");
    return table(
      ["Name", "Documents", "Language", "Text model", h("span.unseen", "Actions")],
      indexes.map(row),
    );
  });
  return shown;
}
