// Builds elements. A string always becomes a text node, so nothing from a document is ever read as markup.

/**
 * h("button.primary", { type: "submit", onclick }, "Search")
 *
 * Attributes may be left out. "on…" adds a listener, and "--…" sets a CSS variable.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value == null || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  return element;
}

/** Replace the children. If one with a `data-key` had the focus, its successor gets it. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...shown(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

/** A form whose submission stays on the page. */
export function form(selector, onSubmit, ...rest) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return set(h(`form${selector}`, ...rest), { onsubmit });
}

/** Call `act` every two seconds while the tab is visible, until the element leaves the page. */
export function whileShown(element, act) {
  const timer = setInterval(() => {
    if (!element.isConnected) clearInterval(timer);
    else if (!document.hidden) act();
  }, 2000);
}

/** Tell a screen reader. */
export function announce(message) {
  document.getElementById("announcer").textContent = message;
}

function filled(element, classes, rest) {
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) set(element, rest.shift());
  element.append(...shown(rest));
  return element;
}

const shown = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
