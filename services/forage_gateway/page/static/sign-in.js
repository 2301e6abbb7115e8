// Gets a key: from a sign-in link, from earlier in this tab, or by asking. It is forgotten with the tab.

import { Forage, path } from "./client/forage.js";
import { fill, form, h } from "./ui/dom.js";
import { notice, state } from "./ui/states.js";

const STORED = "forage-key";
const SERVER = new URL("..", import.meta.url);

/** Resolves with a Forage whose key works. Meanwhile it may show a form in `container`. */
export async function signIn(container, code) {
  let problem;
  if (code) {
    history.replaceState(null, "", location.pathname);
    try {
      sessionStorage.setItem(STORED, (await new Forage(SERVER, code).post("sign-in")).key);
    } catch (error) {
      problem = error;
    }
  }
  if (!sessionStorage.getItem(STORED)) sessionStorage.setItem(STORED, await askForKey(container, problem));
  const forage = new Forage(SERVER, sessionStorage.getItem(STORED));
  forage.addEventListener("refused", forget);
  return forage;
}

export async function signOut(forage, me) {
  // An admin's key that expires came from a link, and nothing else uses it.
  if (me.is_admin && me.expires_at) await forage.call("DELETE", path`keys/${me.id}`).catch(() => {});
  forget();
}

function forget() {
  sessionStorage.removeItem(STORED);
  location.reload();
}

function askForKey(container, problem) {
  const { promise, resolve } = Promise.withResolvers();
  const input = h("input", { type: "password", required: true, placeholder: "Key", "aria-label": "Key" });
  const complaint = h("", problem && notice("danger", problem.message));

  async function check() {
    const key = input.value.trim();
    try {
      // A header cannot carry other characters, so the server would never get to refuse them.
      if (!/^[ -~]+$/.test(key)) throw new Error("That holds characters that no key has. Copy it again.");
      await new Forage(SERVER, key).get("me");
      resolve(key);
    } catch (error) {
      fill(complaint, notice("danger", error.message));
    }
  }

  const advice = "Open the link that `forage link` prints, or paste a key. `forage key` prints the admin's.";
  const entry = form(".entry", check, input, h("button.primary", "Sign in"));
  fill(container, h(".sign-in", state("key", "Sign in to Forage", advice, entry), complaint));
  input.focus();
  return promise;
}
