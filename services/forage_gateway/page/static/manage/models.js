// Trained models, each with its figure before and after on held-out examples.

import { path } from "../client/forage.js";
import { bar, button, table } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { hint } from "../ui/states.js";
import { counted, heading, moment } from "../ui/text.js";
import { panel } from "./panel.js";

export function modelsPanel(forage, index) {
  function switcher({ model_id, role, used_by }) {
    const isUsed = used_by.includes(index);
    const change = () =>
      forage.call("PATCH", path`indexes/${index}`, { models: { [role]: isUsed ? null : model_id } });
    return button(
      "",
      () => shown.refresh(change),
      { "data-key": model_id },
      `${isUsed ? "Stop using" : "Use"} on ${index}`,
    );
  }

  const row = (model) => [
    [
      h("strong", model.model_id),
      h("p.quiet", `${heading(model.role)}, trained on ${model.index}, `, moment(model.created)),
    ],
    comparison(model),
    model.used_by.length
      ? model.used_by.map((name) => h("span.badge.succeeded", name))
      : h("span.quiet", "Not in use"),
    index && switcher(model),
  ];
  const shown = panel("Models", async () => {
    const models = await forage.get("models");
    if (!models.length)
      return hint(
        "None yet, and search needs none. `forage train` fits one to your data, and keeps it if it does better.",
      );
    return table(
      ["Model", "On held-out examples", "In use on", h("span.unseen", "Actions")],
      models.map(row),
    );
  });
  return shown;
}

function comparison({ metric, before, after, held_out }) {
  const scale = Math.max(1, before, after);
  return h(
    ".comparison",
    h(".measured", h("span", "Before"), bar(before / scale, ".plain"), before.toFixed(3)),
    h(
      ".measured",
      h("span", "After"),
      bar(after / scale, after > before ? "" : ".against"),
      after.toFixed(3),
    ),
    h("p.quiet", `${metric}, on ${counted(held_out, "example")}`),
  );
}
