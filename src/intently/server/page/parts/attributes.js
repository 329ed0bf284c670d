// Saying how the wanted picture differs from one at hand, and what is to stand out in it.

import { get } from "../api.js";
import { button, choice, element, fill, iconButton } from "../dom.js";
import { go, state } from "../state.js";

const COMPARISONS = [["more", "more"], ["less", "less"], ["as", "just as"]];
const MOST_CHARS = 100;
const COMPARES = /^((much|far|even|slightly|a (lot|little|bit)) )?(more|less|fewer|as) /i;

/** A statement is written as the API takes it: "more formal@ID". Without a picture, the attribute is to stand out. */
export function statementOf(written) {
  const [words, reference] = written.split("@");
  return { words, reference, compares: Boolean(reference) || COMPARES.test(words) };
}

export const standingOut = () => state.attribute.filter((each) => !statementOf(each).compares);

const say = (written) => go({ attribute: [...state.attribute, written], sort: "" });

/** A field for free words, whose form hands them to `onsay`. */
function wordsForm(name, label, placeholder, onsay, ...before) {
  const field = element("input", { "aria-label": label, "data-name": name, placeholder, maxlength: MOST_CHARS, autocomplete: "off", autocapitalize: "off", enterkeyhint: "go" });
  const onsubmit = (event) => {
    event.preventDefault();
    const words = field.value.replaceAll("@", " ").trim();
    field.value = "";
    if (words) onsay(words);
    else field.focus();
  };
  return element("form.saying", { onsubmit }, before, field, iconButton("", "right", "Apply", { type: "submit" }));
}

/** A form for a statement about this picture, with a few attributes in which the matches differ. */
export function comparing(reference) {
  const onsay = (words) => say(`${COMPARES.test(words) ? "" : `${how.value} `}${words}@${reference}`);
  const how = choice({ "aria-label": "More or less", "data-name": "comparison" }, COMPARISONS, "more", () => {});
  const offers = element("ul.labels", { "aria-label": "Attributes to try" });
  const offered = (name) => element("li", {}, button(".chip", { "data-name": `offer ${name}`, onclick: () => onsay(name) }, name));
  const asked = state.q ? { q: state.q, where: state.where } : { like: state.like[0] ?? reference, where: state.where };
  get("attributes", asked).then((names) => fill(offers, names.map(offered)), () => {});
  return element("div.comparing", {}, wordsForm("compared", "An attribute, in your own words", "formal, or any word", onsay, how), offers);
}

// There is one, so that what is being typed stays when its panel is drawn again.
const order = element("ul.ordered");
const standing = element(
  "div.counts",
  { role: "group", "aria-label": "Stands out as" },
  element("h2", {}, "Stands out as"),
  order,
  wordsForm("standing", "What is to stand out", "shiny, striped…", say),
);

/** The attributes that are to stand out, most of all the first. */
export function ordering() {
  const names = standingOut();
  const raise = (at) => {
    const swapped = { [names[at]]: names[at - 1], [names[at - 1]]: names[at] };
    go({ attribute: state.attribute.map((each) => (Object.hasOwn(swapped, each) ? swapped[each] : each)) });
  };
  const row = (name, at) =>
    element(
      "li",
      {},
      element("span.name", {}, `${at + 1}. ${name}`),
      at > 0 && iconButton("", "up", `Move ${name} up`, { onclick: () => raise(at), "data-name": "raise" }),
    );
  fill(order, names.map(row));
  return standing;
}
