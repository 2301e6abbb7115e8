// Why some of a task's documents were left out.

import { h } from "../ui/dom.js";
import { number, withCode, written } from "../ui/text.js";

const SHOWN = 20;

/** An id that equals `known` goes without saying. */
export const failureList = (failed, known) =>
  h(
    "ul.failures",
    failed
      .slice(0, SHOWN)
      .map(({ id, message }) =>
        h("li", id && id !== known && [written("strong", id), ": "], withCode(message)),
      ),
    failed.length > SHOWN && h("li", `and ${number(failed.length - SHOWN)} more`),
  );
