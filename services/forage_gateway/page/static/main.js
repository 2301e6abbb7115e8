// Signs in, and then shows the search screen, or the admin's.

import { manageScreen } from "./manage/screen.js";
import { SearchScreen } from "./search/screen.js";
import { signIn, signOut } from "./sign-in.js";
import { iconButton, select } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";
import { failure, state } from "./ui/states.js";

const app = document.getElementById("app");
const navigation = h(".navigation");
const main = h("main");
const brand = h("a.brand", { href: "./" }, h("img", { src: "page/logo.svg", alt: "" }), h("h1", "Forage"));
fill(app, h("header.masthead", brand, navigation), main);

// The address holds the place: #index=photos, and #index=photos&screen=manage.
const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

// A sign-in link that is pasted into this tab changes only the fragment, which loads nothing.
addEventListener("hashchange", () => place().code && location.reload());

const forage = await signIn(main, place().code);
let search; // Kept while the admin looks at the other screen.

async function show() {
  try {
    const { me, index, managing } = await locate();
    fill(main, managing ? manageScreen(forage, index, indexChanged) : searchScreen(me, index));
    if (document.activeElement === document.body) search?.focus();
  } catch (error) {
    fill(main, failure(error, show));
  }
}

/** Where the address points, as far as the key reaches. The masthead follows. */
async function locate() {
  const me = await forage.get("me");
  const index = me.indexes.find((name) => name === place().index) ?? me.indexes[0];
  const managing = me.is_admin && place().screen === "manage";
  document.title = `${managing ? "Manage" : (index ?? "Search")} · Forage`;
  navigate(me, index, managing);
  return { me, index, managing };
}

function indexChanged(index) {
  search = undefined;
  history.replaceState(null, "", linkTo({ ...place(), index }));
  locate().catch(show);
}

function searchScreen(me, index) {
  if (!me.actions.includes("search")) {
    return state("key", "This key cannot search", "Sign in with a `search` key, or with the admin key.");
  }
  const addFiles = me.is_admin && h("a.button.primary", { href: linkTo({ index, screen: "manage" }) }, "Add files");
  if (!index) return state("upload", "Nothing to search yet", "Add pictures or texts, and they appear here.", addFiles);
  if (search?.index !== index) search = new SearchScreen(forage, index, me, addFiles);
  return search.element;
}

function navigate(me, index, managing) {
  const tab = (name, screen) =>
    h("a", { href: linkTo({ index, screen }), "aria-current": managing === Boolean(screen) && "page", "data-key": name }, name);
  const choose = (name) => location.assign(linkTo({ ...place(), index: name }));
  const names = me.indexes.map((name) => [name, name]);
  fill(
    navigation,
    names.length > 0 && select({ "aria-label": "Index", "data-key": "index" }, names, index, choose),
    h(
      "nav",
      { "aria-label": "Screens" },
      me.is_admin && [tab("Search"), tab("Manage", "manage")],
      h("a.reference", { href: "docs", target: "_blank", rel: "noopener" }, "API"),
    ),
    iconButton("leave", "Sign out", () => signOut(forage, me)),
  );
}

addEventListener("hashchange", show);
show();
