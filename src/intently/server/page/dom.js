// Making elements. Strings only ever become text, so nothing from the collection can turn into markup.

export const byId = (id) => document.getElementById(id);

/** `element("a.link", {href, onclick}, "text")`. Attributes and children that are null or false are left out. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...present(children));
  return made;
}

/** Replace the children. If one with a `data-name` had the focus, its successor gets it. */
export function fill(parent, ...children) {
  const name = parent.contains(document.activeElement) && document.activeElement.dataset.name;
  parent.replaceChildren(...present(children));
  if (name) parent.querySelector(`[data-name="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
}

export const button = (selector, attributes, ...children) =>
  element(`button${selector}`, { type: "button", ...attributes }, ...children);

export const iconButton = (selector, name, label, attributes) =>
  button(`.round${selector}`, { "aria-label": label, title: label, ...attributes }, icon(name));

/** An element of SVG. */
export function drawing(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

export const icon = (name) => drawing("svg", { class: "icon", "aria-hidden": "true" }, drawing("use", { href: `#i-${name}` }));

export function choice(attributes, options, chosen, onchoose) {
  const items = options.map(([value, label]) => element("option", { value, selected: value === chosen }, label));
  return element("select", { ...attributes, onchange: (event) => onchoose(event.target.value) }, items);
}

/** Whether a click asks for nothing special, such as a new tab. */
export const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
