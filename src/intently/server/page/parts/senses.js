// The query's meanings, of which one or several can be ticked.

import { get, latestOnly } from "../api.js";
import { button, byId, element, fill, icon, iconButton } from "../dom.js";
import { amount } from "../format.js";
import { go, report, state } from "../state.js";
import { senseNames, showChips } from "./chips.js";

const row = byId("senses");
const nextSignal = latestOnly();
const [back, onward] = [arrow("left", "Earlier meanings", -1), arrow("right", "More meanings", 1)];
let shown = { question: null, senses: [] };

/** Likes are left out, so that the meanings stay as they are while the searcher clicks. */
export async function showSenses(isStale) {
  const signal = nextSignal();
  const asked = { q: state.q, where: state.where };
  const question = JSON.stringify(asked);
  if (isStale || question !== shown.question) {
    if (state.q !== shown.words) fill(row);
    const senses = state.q ? await get("senses", asked, signal).catch(() => null) : [];
    if (signal.aborted) return;
    shown = { words: state.q, question: senses && question, senses: (senses ?? []).filter((sense) => sense.cover.thumbnail) };
    for (const sense of shown.senses) senseNames.set(sense.id, sense.name);
    showChips();
  }
  fill(row, shown.senses.length > 1 && shown.senses.map(chip));
  showArrows();
}

/** For a mouse, which cannot swipe. Tabbing scrolls the row by itself. */
function arrow(side, label, direction) {
  const onclick = () => row.scrollBy({ left: 0.7 * direction * row.clientWidth, behavior: "smooth" });
  return iconButton(`.${side}`, side, label, { onclick, tabindex: -1, hidden: true });
}

function showArrows() {
  back.hidden = row.scrollLeft < 1;
  onward.hidden = row.scrollLeft + row.clientWidth > row.scrollWidth - 1;
}

function chip(sense) {
  // Under other filters, the same meaning may have another cover, and so another id.
  const isThis = (id) => id === sense.id || (senseNames.get(id) ?? id) === sense.name;
  const isTicked = state.sense.some(isThis);
  const onclick = () => {
    if (!isTicked) report("like", sense.cover, true);
    go({ sense: isTicked ? state.sense.filter((id) => !isThis(id)) : [...state.sense, sense.id] });
  };
  return button(
    ".sense",
    { "aria-pressed": String(isTicked), "data-name": sense.name, onclick },
    element("span.cover", {}, element("img", { src: sense.cover.thumbnail, alt: "" }), icon("tick")),
    element("span.name", {}, sense.name),
    " ",
    element("span.size", {}, amount(sense.size, sense.is_estimate)),
  );
}

row.after(back, onward);
row.addEventListener("scroll", showArrows);
new ResizeObserver(showArrows).observe(row);
