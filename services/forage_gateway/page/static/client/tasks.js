// Writes are answered at once with a task, which is then followed.

import { path } from "./forage.js";

const POLL_MS = 300;
const RETRY_MS = 1000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const isOpen = (task) => task.status === "enqueued" || task.status === "processing";

/** The write was accepted, and how it ended could not be learnt. */
export class LostTask extends Error {}

/**
 * Add documents, or a Blob of JSON, JSON Lines or CSV. Resolves with the task once it has ended.
 * `onProgress` gets the task, or null while the server cannot tell of it.
 */
export async function addDocuments(forage, index, documents, onProgress) {
  const { task_id } = await whenThereIsRoom(() => forage.post(path`indexes/${index}/documents`, documents));
  while (true) {
    await pause(POLL_MS);
    const task = await poll(forage, task_id);
    if (task && !isOpen(task)) return task;
    onProgress(task);
    if (!task) await pause(RETRY_MS);
  }
}

/** An accepted write outlasts an outage, so it is waited for however long that takes. */
async function poll(forage, id) {
  try {
    return await forage.get(path`tasks/${id}`);
  } catch (error) {
    if (error.isPassing) return null;
    throw new LostTask(`It was accepted, but could not be followed. ${error.message}`);
  }
}

async function whenThereIsRoom(write) {
  while (true) {
    try {
      return await write();
    } catch (error) {
      if (error.status !== 429) throw error;
      await pause(RETRY_MS);
    }
  }
}
