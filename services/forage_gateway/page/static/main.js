// Signs in, and then shows the screen that the address names.

import { path } from "./client/forage.js";
import { manageScreen } from "./manage/screen.js";
import { linkTo, Masthead, place } from "./masthead.js";
import { SearchScreen } from "./search/screen.js";
import { signIn, signOut } from "./sign-in.js";
import { fill, h, whileShown } from "./ui/dom.js";
import { failure, state } from "./ui/states.js";

const masthead = new Masthead();
const main = h("main");
fill(document.getElementById("app"), masthead.element, main);

// A sign-in link that is pasted into this tab changes only the fragment, which loads nothing.
addEventListener("hashchange", () => place().code && location.reload());

const forage = await signIn(main, place().code);
let search; // Kept while the admin looks at the other screen.
let latest;

addEventListener("hashchange", show);
show();

async function show() {
  const coming = (latest = nextScreen());
  const screen = await coming.catch((error) => failure(error, show));
  if (coming !== latest) return;
  fill(main, screen);
  if (document.activeElement === document.body) search?.focus();
}

async function nextScreen() {
  const { me, index, screen } = await locate();
  if (screen === "manage") return manageScreen(forage, index, indexChanged);
  if (!me.actions.includes("search")) {
    return state("key", "This key cannot search", "Sign in with a `search` key, or with the admin key.");
  }
  if (index && search?.index === index) return search.element;
  const fields = index && (await forage.get(path`indexes/${index}/fields`));
  if (!fields?.sampled) return awaitingDocuments(me, index);
  search = new SearchScreen(forage, index, fields, me);
  return search.element;
}

/** `forage serve FOLDER` prints its link before it has indexed anything, so this gives way by itself. */
function awaitingDocuments(me, index) {
  const addFiles =
    me.is_admin && h("a.button.primary", { href: linkTo({ index, screen: "manage" }) }, "Add files");
  const shown = state(
    "upload",
    "Nothing to search yet",
    "Pictures and texts appear here as soon as they are added.",
    addFiles,
  );
  const hasChanged = async () =>
    index
      ? (await forage.get(path`indexes/${index}/fields`)).sampled
      : (await forage.get("me")).indexes.length;
  whileShown(shown, async () => (await hasChanged().catch(() => true)) && show());
  return shown;
}

/** Where the address points, as far as the key reaches. The masthead follows. */
async function locate() {
  const me = await forage.get("me");
  const index = me.indexes.find((name) => name === place().index) ?? me.indexes[0];
  const here = { me, index, screen: me.is_admin && place().screen === "manage" ? "manage" : undefined };
  masthead.show(here, () => signOut(forage, me));
  return here;
}

async function indexChanged(index) {
  search = undefined;
  history.replaceState(null, "", linkTo({ index, screen: "manage" }));
  return (await locate()).index;
}
