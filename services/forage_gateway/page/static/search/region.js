// A box on a picture. A pointer drags one out; arrow keys move it, and with Shift resize it.

import { h, set } from "../ui/dom.js";
import { placed } from "./picture.js";

const SMALLEST = 0.04;
const STEP = 0.05;
const CENTRAL = [0.3, 0.3, 0.7, 0.7];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, least = 0, most = 1) => Math.min(Math.max(value, least), most);

export class RegionPicker {
  /** [x0, y0, x1, y1] as fractions of the picture, if one is drawn. */
  box;
  #outline;
  #picture;
  #actions;
  #anchor;

  constructor(picture, actions) {
    this.#picture = picture;
    this.#actions = actions;
    this.#outline = h(".selection", {
      hidden: true,
      tabindex: 0,
      role: "application",
      "aria-label": "Box. Arrow keys move it, Shift and arrow keys resize it, and Enter searches.",
      onkeydown: (event) => this.#onKey(event),
    });
    picture.append(this.#outline);
    set(picture, {
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#drag(event),
      onlostpointercapture: () => (this.#anchor = undefined),
    });
  }

  toggle() {
    this.#draw(this.box ? undefined : CENTRAL);
    this.#outline.focus();
  }

  #press(event) {
    if (event.button) return;
    this.#picture.setPointerCapture(event.pointerId);
    this.#anchor = this.#place(event);
    this.#draw(undefined);
  }

  #drag(event) {
    if (!this.#anchor) return;
    const [[ax, ay], [x, y]] = [this.#anchor, this.#place(event)];
    const isBox = Math.abs(x - ax) >= SMALLEST && Math.abs(y - ay) >= SMALLEST;
    this.#draw(isBox ? [Math.min(ax, x), Math.min(ay, y), Math.max(ax, x), Math.max(ay, y)] : undefined);
  }

  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.#picture.getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }

  #onKey(event) {
    if (event.key !== "Enter" && !ARROWS[event.key]) return;
    event.preventDefault();
    if (event.key === "Enter") return this.#actions.chosen();
    const [x0, y0, x1, y1] = this.box;
    const [dx, dy] = ARROWS[event.key].map((direction) => direction * STEP);
    if (event.shiftKey)
      return this.#draw([x0, y0, clamp(x1 + dx, x0 + SMALLEST), clamp(y1 + dy, y0 + SMALLEST)]);
    const [across, down] = [clamp(dx, -x0, 1 - x1), clamp(dy, -y0, 1 - y1)];
    this.#draw([x0 + across, y0 + down, x1 + across, y1 + down].map((side) => clamp(side)));
  }

  #draw(box) {
    this.box = box;
    this.#outline.hidden = !box;
    if (box) placed(this.#outline, box);
    this.#actions.changed();
  }
}
