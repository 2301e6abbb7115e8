// The latest tasks, kept up to date while they are on the screen.

import { path } from "../client/forage.js";
import { bar, table } from "../ui/controls.js";
import { h, whileShown } from "../ui/dom.js";
import { hint, notice } from "../ui/states.js";
import { counted, heading, moment, number } from "../ui/text.js";
import { failureList } from "./failures.js";
import { panel } from "./panel.js";

const SHOWN = 10;

/** `onProgress` is called whenever one of them has moved on. */
export function tasksPanel(forage, onProgress) {
  let seen;
  const shown = panel("Tasks", async () => {
    const tasks = await forage.get(`tasks?limit=${SHOWN}`);
    // Drawing it anew would fold a list of failures that is being read.
    if (JSON.stringify(tasks) === seen) return null;
    if (seen) onProgress();
    seen = JSON.stringify(tasks);
    if (!tasks.length)
      return hint("Every write and training shows here while it runs, and for a week after.");
    return table(
      ["Work", "Index", "Status", "Progress", "Began"],
      tasks.map((task) => row(forage, task)),
    );
  });
  whileShown(shown.element, shown.refresh);
  return shown;
}

function row(forage, task) {
  const done = task.kind === "training" ? `${task.done}%` : `${number(task.done)} of ${number(task.total)}`;
  return [
    heading(task.kind),
    task.index,
    h(`span.badge.${task.status}`, heading(task.status)),
    [
      h(".measured", bar(task.done / task.total), done),
      task.note && h("p.quiet", task.note),
      task.error && h("p.problem", task.error.message),
      task.failures > 0 && failures(forage, task),
    ],
    task.created && h("span.quiet", moment(task.created)),
  ];
}

function failures(forage, task) {
  const details = h("details", h("summary.problem", counted(task.failures, "failure")));
  const load = () =>
    forage.get(path`tasks/${task.task_id}`).then(
      ({ failed }) => details.append(failureList(failed)),
      (error) => details.append(notice("danger", error.message)),
    );
  details.addEventListener("toggle", load, { once: true });
  return details;
}
