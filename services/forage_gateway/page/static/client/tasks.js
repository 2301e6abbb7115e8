// Writes are answered at once with a task, which is then followed.

import { path } from "./forage.js";

const POLL_MS = 300;
const RETRY_MS = 1000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const isOpen = (task) => task.status === "enqueued" || task.status === "processing";

/** Add documents, or a Blob of JSON, JSON Lines or CSV. Resolves with the task once it has ended. */
export async function addDocuments(forage, index, documents, onProgress) {
  const { task_id } = await whenThereIsRoom(() => forage.post(path`indexes/${index}/documents`, documents));
  while (true) {
    await pause(POLL_MS);
    const task = await forage.get(path`tasks/${task_id}`);
    if (!isOpen(task)) return task;
    onProgress(task);
  }
}

async function whenThereIsRoom(write) {
  while (true) {
    try {
      return await write();
    } catch (error) {
      if (error.code !== "queue_full") throw error;
      await pause(RETRY_MS);
    }
  }
}
