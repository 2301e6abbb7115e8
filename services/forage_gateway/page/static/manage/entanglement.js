// A user's matrix of usefulness by behaviour, drawn with each behaviour as a point: its mean in useless
// visits across, and in useful ones up. In a product state the points lie on one line through the centre.
// Their distances from it make up the second singular value.

import { bar, table } from "../ui/controls.js";
import { h, svg } from "../ui/dom.js";
import { hint } from "../ui/states.js";
import { decimal, heading, written } from "../ui/text.js";

const REACH = 130;
const EDGE = 150;

export function entanglement({ behaviours, everyone, user, tasks }) {
  const points = behaviours.map((name, at) => ({
    name,
    useless: user.matrix[0][at],
    useful: user.matrix[1][at],
  }));
  const legend = points.map(({ name, useless, useful }, at) => [
    [h(`span.swatch.series-${at}`), heading(name)],
    decimal(useless),
    decimal(useful),
  ]);
  const groups = [
    ["This user", user],
    ...tasks.map((task) => [`On “${task.task}”`, task]),
    ["Everyone", everyone],
  ];
  return h(
    ".entanglement",
    h("figure", plot(points), h("figcaption", hint(user.entangled ? ENTANGLED : WITHIN_CHANCE))),
    h(
      "",
      table(["Behaviour", "Useless visits", "Useful visits"], legend),
      table(
        ["Whose visits", "Second singular value", "p", "Verdict"],
        groups.filter(([, group]) => group).map(verdict),
      ),
    ),
  );
}

const ENTANGLED = "The points stray from the line by more than chance: this user has a way of their own.";
const WITHIN_CHANCE = "The points stray from the line no more than they do when the ratings are shuffled.";

const verdict = ([
  name,
  {
    singular_values: [, second = 0],
    p_value,
    entangled,
  },
]) => [
  written("span", name),
  h(".measured", bar(second / Math.SQRT1_2, entangled ? "" : ".plain"), decimal(second)),
  p_value?.toFixed(3),
  h(entangled ? "span.badge.processing" : "span.badge", entangled ? "Entangled" : "Within chance"),
];

function plot(points) {
  const sum = (term) => points.reduce((total, point) => total + term(point), 0);
  // The first singular direction, as the major axis of the 2 by 2 Gram matrix.
  const angle =
    Math.atan2(
      2 * sum((p) => p.useless * p.useful),
      sum((p) => p.useless ** 2 - p.useful ** 2),
    ) / 2;
  const [across, up] = [Math.cos(angle), Math.sin(angle)];
  const line = (selector, [x1, y1], [x2, y2]) => svg(`line${selector}`, { x1, y1: -y1, x2, y2: -y2 });
  const mark = ({ name, useless, useful }, at) => {
    const [x, y] = [useless * REACH, useful * REACH];
    const along = x * across + y * up;
    const dot = svg("circle", { cx: x, cy: -y, r: 6 }, svg("title", heading(name)));
    return svg(`g.series-${at}`, line("", [x, y], [along * across, along * up]), dot);
  };
  return svg(
    "svg.plot",
    {
      viewBox: `${-EDGE} ${-EDGE} ${2 * EDGE} ${2 * EDGE}`,
      role: "img",
      "aria-label": "Each behaviour in useless and in useful visits",
    },
    svg("circle.axis", { r: REACH }),
    line(".axis", [-REACH, 0], [REACH, 0]),
    line(".axis", [0, -REACH], [0, REACH]),
    line(".product", [-REACH * across, -REACH * up], [REACH * across, REACH * up]),
    svg("text", { x: 0, y: -REACH - 7, "text-anchor": "middle" }, "More in useful visits"),
    svg(
      "text",
      { x: 0, y: -REACH - 7, "text-anchor": "middle", transform: "rotate(90)" },
      "More in useless visits",
    ),
    points.map(mark),
  );
}
