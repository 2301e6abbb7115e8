// The admin's screen.

import { h } from "../ui/dom.js";
import { indexesPanel } from "./indexes.js";
import { modelsPanel } from "./models.js";
import { tasksPanel } from "./tasks.js";
import { uploadsPanel } from "./uploads.js";
import { usersPanel } from "./users.js";

/** `onChange` gets the name of an index whose documents have changed, or nothing after a deletion. */
export function manageScreen(forage, index, onChange) {
  const changed = (name) => {
    for (const panel of [indexes, tasks, models]) panel.refresh();
    if (element.isConnected) onChange(name);
  };
  const indexes = indexesPanel(forage, () => changed());
  const models = modelsPanel(forage, index);
  const tasks = tasksPanel(forage, () => [indexes, models].forEach((panel) => panel.refresh()));
  const panels = [indexes, tasks, models, index && usersPanel(forage, index)];
  const element = h(".manage", uploadsPanel(forage, index, changed), panels.map((panel) => panel?.element));
  return element;
}
