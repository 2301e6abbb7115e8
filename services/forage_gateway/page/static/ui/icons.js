// Line icons on a grid of 24. They are decoration: whatever shows one also has a name.

import { svg } from "./dom.js";

const OUTLINES = {
  alert: "M12 4 21 19.5H3ZM12 10v4M12 16.8v.2",
  bookmark: "M7 4h10v16l-5-4-5 4Z",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6.5 6.5 11 11M17.5 6.5l-11 11",
  grid: "M4.5 4.5h6v6h-6ZM13.5 4.5h6v6h-6ZM4.5 13.5h6v6h-6ZM13.5 13.5h6v6h-6Z",
  hide: "M3 12s3-6 9-6 9 6 9 6-3 6-9 6-9-6-9-6ZM5 20 19 4",
  key: "M4 15.5a4 4 0 1 0 8 0 4 4 0 0 0-8 0ZM11 12.5 19.5 4M16 7.5l3 3",
  leave: "M10 5H5v14h5M10 12h10M16.5 8.5 20 12l-3.5 3.5",
  like: "M9 9h11v11H9ZM15 5.5V4H4v11h1.5",
  list: "M4.5 6h15M4.5 12h15M4.5 18h15",
  next: "m9.5 6 6 6-6 6",
  picture: "M4 5h16v14H4ZM4 16.5l5-5 6 7.5M13 16l3-3 4 4M15.5 9v.2",
  plus: "M12 5.5v13M5.5 12h13",
  previous: "m14.5 6-6 6 6 6",
  region: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 0 0-13 0ZM15.3 15.3 20 20",
  sliders: "M4 8h16M4 16h16M9 5v6M15 13v6",
  star: "m12 3.5 2.6 5.5 6 .8-4.4 4.2 1.1 6-5.3-2.9L6.7 20l1.1-6L3.4 9.8l6-.8Z",
  trash: "M5 7h14M10 7V4.5h4V7M7 7l.8 12.5h8.4L17 7",
  upload: "M12 15V4.5M8 8.5l4-4 4 4M4.5 15v4.5h15V15",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: OUTLINES[name] }));
