// A picture with regions drawn on it. The element has the picture's own shape, so fractions place them.

import { h, set } from "../ui/dom.js";
import { written } from "../ui/text.js";

export const placed = (element, [x0, y0, x1, y1]) =>
  set(element, { "--x": x0, "--y": y0, "--width": x1 - x0, "--height": y1 - y0 });

/** `source` is a link or a data: URL. Where a frame crops the picture, the first region stays in view. */
export function picture(source, alt, regions = []) {
  const image = h("img", { alt, loading: "lazy", draggable: "false" });
  const element = h(
    ".picture",
    image,
    regions.map(({ box, caption }) => placed(h(".region", caption && written("span", caption)), box)),
  );
  if (regions.length) {
    const [x0, y0, x1, y1] = regions[0].box;
    set(element, { "--focus-x": (x0 + x1) / 2, "--focus-y": (y0 + y1) / 2 });
  }
  set(image, {
    onload: () =>
      set(element, { "--ratio": image.naturalWidth / image.naturalHeight, "data-state": "loaded" }),
    onerror: () => set(element, { "data-state": "broken" }),
    src: source,
  });
  return element;
}
