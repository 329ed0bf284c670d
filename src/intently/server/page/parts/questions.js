// A few questions about a search. A yes becomes a like, and a no a dislike.

import { get, latestOnly } from "../api.js";
import { button, byId, element, fill } from "../dom.js";
import { go, isAmong, shortId, state } from "../state.js";
import { answerOf, card, hint } from "./cards.js";

const MOST_SKIPPED = 100;
const strip = byId("questions");
const nextSignal = latestOnly();
let round = { hits: [] };

export const canAsk = () => Boolean(state.q || state.like.length) && !state.box;

const open = () => round.hits.filter((hit) => !isAmong(hit, [...state.like, ...state.unlike, ...round.skip]));

/** New questions come only once a round's are all answered, so that one who has looked ahead loses nothing. */
export async function showQuestions() {
  const signal = nextSignal();
  const { q, like, unlike, where } = state;
  strip.hidden = !state.ask || !canAsk();
  if (strip.hidden) return;
  const subject = JSON.stringify([q, where, q ? "" : like[0]]);
  if (subject !== round.subject) round = { subject, hits: [], skip: [] };
  if (open().length > 0) return draw();
  strip.inert = true;
  const hadFocus = strip.contains(document.activeElement);
  try {
    round.hits = await get("questions", { q, like, unlike, where, skip: round.skip.slice(-MOST_SKIPPED) }, signal);
    draw();
  } catch (error) {
    if (signal.aborted) return;
    fill(strip, element("p", { role: "alert" }, `${error.message}.`));
  }
  strip.inert = false;
  if (hadFocus) strip.querySelector(".yes")?.focus({ preventScroll: true });
}

function draw() {
  const [hits, hadFocus] = [open(), strip.contains(document.activeElement)];
  strip.inert = false;
  fill(
    strip,
    element(
      "div.heading",
      {},
      element("h2", {}, hits.length ? "Is this what you mean?" : "There is nothing left to ask about."),
      hits.length > 0 && [hint(["Y", "yes"], ["N", "no"], ["S", "skip"]), button(".link", { "data-name": "others", onclick: () => skip(hits) }, "Ask about others")],
    ),
    hits.length > 0 && element("ul.cards.asked", {}, hits.map((hit, at) => card(hit, at, answer))),
  );
  if (hadFocus && !strip.contains(document.activeElement)) strip.querySelector(".yes")?.focus({ preventScroll: true });
}

function skip(hits) {
  round.skip.push(...hits.map(shortId));
  showQuestions();
}

function answer(hit, given) {
  if (given === "skip") return skip([hit]);
  const kind = given === "yes" ? "like" : "unlike";
  go({ [kind]: [...state[kind], shortId(hit)], sort: "" });
}

document.addEventListener("keydown", (event) => {
  const given = strip.offsetParent && answerOf(event);
  if (given && given !== "undo" && open().length > 0) answer(open()[0], given);
});
