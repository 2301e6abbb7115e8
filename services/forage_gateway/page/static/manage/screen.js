// The admin's screen.

import { fill, h } from "../ui/dom.js";
import { indexesPanel } from "./indexes.js";
import { modelsPanel } from "./models.js";
import { tasksPanel } from "./tasks.js";
import { uploadsPanel } from "./uploads.js";
import { usersPanel } from "./users.js";

/** `onChange` is told of an index that was added to or deleted, and resolves with the one to show now. */
export function manageScreen(forage, index, onChange) {
  const overview = h("");

  function draw(index) {
    const indexes = indexesPanel(forage, changed);
    const models = modelsPanel(forage, index);
    const tasks = tasksPanel(forage, () => [indexes, models].forEach((panel) => panel.refresh()));
    fill(
      overview,
      indexes.element,
      tasks.element,
      models.element,
      index && usersPanel(forage, index).element,
    );
  }

  // The list of uploads stays as it is, since it holds each file's error.
  async function changed(name) {
    if (overview.isConnected) draw(await onChange(name));
  }

  draw(index);
  return h(".manage", uploadsPanel(forage, index, changed), overview);
}
