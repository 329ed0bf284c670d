// Choosing a concept, or seeing which one the words chose.

import { get, session } from "../api.js";
import { button, element } from "../dom.js";
import { go, linkTo, NO_CONCEPT, state } from "../state.js";

let concepts;

export const isTaught = ({ is_taught, is_starter, yes, no }) => is_taught ?? (!is_starter || yes + no > 0);

/** Without the list, the rest of the panel still works. */
export async function loadConcepts(isStale) {
  if (isStale || !concepts) concepts = await get("concepts").catch(() => concepts);
}

export function forgetConcepts() {
  concepts = null;
}

/** `used` is the concept by which the results were ordered, if any. */
export function picker(used) {
  const option = (value, label = value) => element("option", { value, selected: value === state.concept }, label);
  const group = (label, some) => some.length > 0 && element("optgroup", { label }, some.map(({ name }) => option(name)));
  const all = concepts ?? [];
  const isListed = ["", NO_CONCEPT, ...all.map(({ name }) => name)].includes(state.concept);
  const field = element(
    "label.field",
    {},
    element("span", {}, "Concept"),
    element(
      "select",
      { "data-name": "concept", onchange: (event) => go({ concept: event.target.value, sort: "" }) },
      option("", used && !state.concept ? `${used} (by the words)` : state.q ? "By the words" : "Any"),
      (state.q || state.concept === NO_CONCEPT) && option(NO_CONCEPT, "None"),
      !isListed && option(state.concept),
      group("Taught", all.filter(isTaught)),
      group("Ready-made", all.filter((each) => !isTaught(each))),
    ),
  );
  const teach = { href: linkTo({ view: "concepts", taught: used }), "data-go": true, "data-name": "teach" };
  return element("div.field", {}, field, session.is_owner && !session.is_read_only && element("a", teach, used ? "Teach it" : "Teach one"));
}

export const chosenByWords = (used) =>
  used && !state.concept && [`Ordered by the concept “${used}”. `, button(".link", { onclick: () => go({ concept: NO_CONCEPT }) }, "Search without it")];
