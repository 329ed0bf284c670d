// The box, and its suggestions.

import { get, latestOnly } from "../api.js";
import { byId, element, fill, icon } from "../dom.js";
import { AFRESH, go, state } from "../state.js";

const [form, box, list] = ["search", "words", "suggestions"].map(byId);
const PAUSE = 70;
const nextSignal = latestOnly();
let suggestions = [];
let current = -1;
let typed = "";
let shownWords = "";
let timer;

export function showWords({ isReturn }) {
  if (state.q !== shownWords || (isReturn && document.activeElement !== box)) box.value = shownWords = state.q;
}

/** Examples go with words that are added to or refined, but not with a new subject. */
function search(words) {
  close();
  const q = (box.value = words.trim());
  const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
  const isRelated = !q || wordsOf(state.q).every((word) => wordsOf(q).includes(word));
  go({
    q,
    view: state.view === "compare" ? "compare" : "",
    days: "",
    taught: "",
    ...(q !== state.q && { sense: [] }),
    ...(!isRelated && AFRESH),
  });
  if (matchMedia("(hover: none)").matches) box.blur(); // the keyboard would cover the results
}

function close() {
  clearTimeout(timer);
  nextSignal();
  offer([]);
}

function offer(found) {
  suggestions = found;
  fill(list, found.map(option));
  list.hidden = !found.length;
  box.setAttribute("aria-expanded", found.length > 0);
  highlight(-1);
}

function option(words, at) {
  const shared = words.toLowerCase().startsWith(typed.toLowerCase()) ? typed.length : 0;
  const onmousedown = (event) => event.preventDefault(); // the box keeps the focus
  return element(
    "li",
    { id: `suggestion-${at}`, role: "option", onmousedown, onclick: () => search(words) },
    icon("search"),
    element("span", {}, words.slice(0, shared), element("b", {}, words.slice(shared))),
  );
}

function highlight(at) {
  current = at;
  [...list.children].forEach((item, each) => item.setAttribute("aria-selected", each === at));
  if (at < 0) box.removeAttribute("aria-activedescendant");
  else box.setAttribute("aria-activedescendant", `suggestion-${at}`);
}

box.addEventListener("input", () => {
  const signal = nextSignal();
  typed = box.value;
  highlight(-1);
  clearTimeout(timer);
  if (!typed.trim()) return offer([]);
  timer = setTimeout(() => get("suggestions", { q: typed }, signal).then(offer, () => {}), PAUSE);
});

box.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (event.key === "Escape") close();
  else if (step && suggestions.length) {
    highlight(((current + 1 + step + suggestions.length + 1) % (suggestions.length + 1)) - 1);
    box.value = suggestions[current] ?? typed;
  } else if (step > 0) byId("skip").click();
  else return;
  event.preventDefault();
});

if (matchMedia("(hover: none)").matches) box.placeholder = "Search pictures";
box.addEventListener("blur", close);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  search(box.value);
});
