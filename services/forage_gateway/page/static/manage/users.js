// What an index has learnt of one user.

import { path } from "../client/forage.js";
import { select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { hint } from "../ui/states.js";
import { counted } from "../ui/text.js";
import { entanglement } from "./entanglement.js";
import { panel } from "./panel.js";

export function usersPanel(forage, index) {
  let chosen;
  const choose = (userId) => shown.refresh(() => (chosen = userId));
  const shown = panel("Users", async () => {
    const users = (await forage.get(path`indexes/${index}/users`)).map(({ user_id }) => [user_id, user_id]);
    if (!users.length)
      return hint(
        `Nobody has a profile on ${index} yet. To make one, fill in “Search as user” beside the results, and open a few.`,
      );
    chosen ??= users[0][0];
    const user = await forage.get(path`indexes/${index}/users/${chosen}`);
    const counts = [
      counted(user.visits, "visit"),
      counted(user.likes.length, "like"),
      `${user.hidden.length} hidden`,
    ];
    return [
      h(
        ".actions",
        select({ "aria-label": "User", "data-key": "user" }, users, chosen, choose),
        h("span.quiet", counts.join(" · ")),
      ),
      user.entanglement.user
        ? entanglement(user.entanglement)
        : hint("Their entanglement is drawn once they have rated one result useful and another not."),
    ];
  });
  return shown;
}
