// Adding files by dropping them. Each is a task of its own, so each has its own progress and error.

import { addDocuments, LostTask } from "../client/tasks.js";
import { bar, button } from "../ui/controls.js";
import { announce, fill, h } from "../ui/dom.js";
import { acceptDrops, pickFiles } from "../ui/dropping.js";
import { icon } from "../ui/icons.js";
import { hint, notice } from "../ui/states.js";
import { counted, number, withCode, written } from "../ui/text.js";
import { failureList } from "./failures.js";
import { documentsOf, droppedFiles, named } from "./files.js";
import { section } from "./panel.js";

const AT_ONCE = 4;
const INDEX_NAME = "[A-Za-z0-9_][A-Za-z0-9_.\\-]{0,127}";

export function uploadsPanel(forage, index, onAdded) {
  const target = h("input", {
    value: index ?? "default",
    required: true,
    pattern: INDEX_NAME,
    title: "Letters, digits, _, - and .",
  });
  const batches = h(".batches");

  async function add(files) {
    if (!files.length || !target.reportValidity()) return;
    const name = target.value;
    const batch = h(".batch");
    batches.prepend(batch);
    try {
      const settings = (await forage.get("indexes")).find((index) => index.name === name) ?? {};
      await upload(files, batch, async (file, onProgress) =>
        addDocuments(forage, name, await documentsOf(file, settings), onProgress),
      );
      onAdded(name);
    } catch (error) {
      fill(batch, notice("danger", error.message));
    }
  }

  const zone = h(
    ".drop-zone",
    h(".emblem", icon("upload")),
    h("p", h("strong", "Drop files or folders here")),
    hint("Pictures, texts (`.txt`, `.md`), or records (`.json`, `.jsonl`, `.csv`)"),
    h(
      ".actions",
      h("label", "Into the index", target),
      button(
        ".primary",
        () => pickFiles({ multiple: true }, (files) => add(files.map(named))),
        "Choose files",
      ),
    ),
  );
  acceptDrops(zone, async (dropped) => add(await droppedFiles(dropped)));
  return section("Add files", zone, batches);
}

async function upload(files, batch, send) {
  const summary = h(".measured");
  const rows = files.map((file) => new Row(file));
  const waiting = rows.values();
  let [ended, failed] = [0, 0];
  const tally = () =>
    `${number(ended)} of ${counted(rows.length, "file")} done${failed ? `, ${number(failed)} with errors` : ""}`;
  const summarise = () => fill(summary, bar(ended / rows.length), tally());

  async function work() {
    for (const row of waiting) {
      if (!(await row.send(send))) failed++;
      ended++;
      summarise();
    }
  }

  fill(
    batch,
    summary,
    h(
      "ul.uploads",
      { tabindex: 0, "aria-label": "Files" },
      rows.map(({ element }) => element),
    ),
  );
  summarise();
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  announce(tally());
}

function progress(task) {
  if (!task) return "Waiting for the server";
  return task.total > 1 ? `${number(task.done)} of ${number(task.total)}` : "Indexing";
}

class Row {
  element = h("li");
  #file;

  constructor(file) {
    this.#file = file;
    this.#show("enqueued", "Waiting");
  }

  /** Resolves with whether all of the file was added. */
  async send(send) {
    this.#show("processing", "Sending");
    try {
      const task = await send(this.#file, (open) => this.#show("processing", progress(open)));
      if (task.status !== "succeeded") throw new Error(task.error?.message ?? "The index was deleted.");
      const added = task.total - task.failures;
      if (!task.failures) this.#show("succeeded", added === 1 ? "Added" : `${number(added)} added`);
      else
        this.#show(
          "failed",
          added ? `${number(added)} of ${number(task.total)} added` : "Failed",
          failureList(task.failed, this.#file.id),
        );
      return !task.failures;
    } catch (error) {
      const label = error instanceof LostTask ? "Sent" : "Failed";
      this.#show("failed", label, h("p.problem", withCode(error.message)));
      return false;
    }
  }

  #show(status, label, detail) {
    this.element.dataset.status = status;
    fill(this.element, written("span.name", this.#file.id), h(`span.badge.${status}`, label), detail);
  }
}
