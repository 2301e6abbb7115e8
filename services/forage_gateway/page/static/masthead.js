// The bar at the top, and the address that it reads and writes: #index=photos&screen=manage.

import { iconButton, select } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const linkTo = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

export class Masthead {
  #navigation = h(".navigation");
  element = h(
    "header.masthead",
    h("a.brand", { href: "./" }, h("img", { src: "page/logo.svg", alt: "" }), h("h1", "Forage")),
    this.#navigation,
  );

  /** `me` is the answer of GET /me. */
  show({ me, index, screen }, signOut) {
    const tab = (name, target) => {
      const current = target === screen && "page";
      return h(
        "a",
        { href: linkTo({ index, screen: target }), "aria-current": current, "data-key": name },
        name,
      );
    };
    const choose = (index) => location.assign(linkTo({ index, screen }));
    const names = me.indexes.map((name) => [name, name]);
    document.title = `${screen ? "Manage" : (index ?? "Search")} · Forage`;
    fill(
      this.#navigation,
      names.length > 0 && select({ "aria-label": "Index", "data-key": "index" }, names, index, choose),
      h(
        "nav",
        { "aria-label": "Screens" },
        me.is_admin && [tab("Search"), tab("Manage", "manage")],
        h("a.reference", { href: "docs", target: "_blank", rel: "noopener" }, "API"),
      ),
      iconButton("leave", "Sign out", signOut),
    );
  }
}
