// Pictures to which the answer is yes or no.

import { button, element } from "../dom.js";
import { titleOf } from "../format.js";

const KEYS = { y: "yes", n: "no", s: "skip", u: "undo" };
const LABELS = { yes: "Yes", no: "No" };

/** With `given`, the button of that answer is pressed. */
export function card(hit, at, onanswer, given) {
  const name = titleOf(hit) || `Picture ${at + 1}`;
  const answering = (answer) => {
    const pressed = given !== undefined && String(given === answer);
    const attributes = { "aria-pressed": pressed, "data-name": `${answer} ${given === undefined ? at : hit.id}`, onclick: () => onanswer(hit, answer) };
    return button(`.${answer}`, attributes, LABELS[answer]);
  };
  const image = element("img", { src: hit.thumbnail, alt: name });
  return element("li.card", {}, image, element("div", { role: "group", "aria-label": name }, answering("yes"), answering("no")));
}

/** The answer that a key stands for, if any. */
export function answerOf(event) {
  const isTaken = event.target.closest("input, select, dialog") || event.ctrlKey || event.metaKey || event.altKey;
  return isTaken || event.repeat ? undefined : KEYS[event.key.toLowerCase()];
}

export const hint = (...keys) => element("p.faint.keyed", {}, keys.map(([key, meaning]) => [element("kbd", {}, key), ` ${meaning} `]));
