// The results of one search, which load as the searcher scrolls.

import { latestOnly, RETRY_PAUSE, session } from "../api.js";
import { button, byId, element, fill, icon } from "../dom.js";
import { counted, matchesIn } from "../format.js";
import { activity, caughtUp, watchActivity } from "../parts/activity.js";
import { showFilters } from "../parts/filters.js";
import { Grid } from "../parts/grid.js";
import { chosenByWords } from "../parts/picker.js";
import { exportMatches } from "../parts/selection.js";
import { showSenses } from "../parts/senses.js";
import { showTools } from "../parts/tools.js";
import { Visit } from "../parts/visits.js";
import { go, intent, isAsked, state } from "../state.js";

const PAGE = 60;
const LARGEST_PAGE = 1000;
const MOST_COLUMNS = 50;
const AHEAD = 1500; // pixels
const grid = new Grid({ stacksCopies: true });
const [message, remarks, end] = [element("div.empty"), element("p.remarks"), element("div.end")];
const nextSignal = latestOnly();
const depths = new Map(); // by question, how many results were loaded
const inView = new IntersectionObserver((entries) => {
  const nodes = new Set(entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target));
  for (const tile of grid.tiles) if (nodes.has(tile.node)) drawn.see(tile.hit);
});
let shown = { question: null };
let drawn; // the visit whose results are in the grid

byId("found").append(remarks, message, grid.node, end);

export async function showResults({ isReturn, isAgain, isQuiet, isUpdate }) {
  const asked = { ...intent(), sort: state.sort };
  const question = JSON.stringify([asked, session.is_owner]);
  if (!isQuiet) showTools();
  if (question === shown.question && !isAgain) {
    if (isReturn && shown.results && !byId("detail").open) scrollTo(0, history.state?.scrolled ?? scrollY);
    grid.refresh();
    return showFilters(false, shown.results?.concept);
  }
  // Someone who weeds results out stays where they are.
  const isWeeding = !isReturn && !isAgain && state.unlike.length > shown.asked?.unlike.length;
  const earlier = shown.loaded;
  const columns = () => Math.min(grid.columns, MOST_COLUMNS);
  const visit = new Visit(asked, { isContinued: isReturn || isQuiet || isUpdate, pageSize: PAGE, columns });
  inView.disconnect();
  const own = (shown = { question, asked, signal: nextSignal(), loaded: 0, isLoading: true });
  const scrolled = isQuiet || isWeeding ? null : (isReturn && history.state?.scrolled) || 0;
  const depth = scrolled === 0 ? PAGE : scrolled === null ? earlier : (depths.get(question) ?? PAGE + Math.round(scrolled / 20));
  byId("found").setAttribute("aria-busy", !isQuiet);
  try {
    own.results = await visit.fetch({ limit: Math.min(Math.max(depth, PAGE), LARGEST_PAGE) }, own.signal);
    drawn = visit;
    draw(own.results);
    if (scrolled != null) scrollTo(0, scrolled);
    took(own, own.results);
    visit.see();
  } catch (error) {
    if (own.signal.aborted) return;
    own.question = null;
    fail(error, own.signal);
  }
  byId("found").setAttribute("aria-busy", false);
  caughtUp();
  if (own.results?.pending && !isQuiet) watchActivity();
  showSenses(isAgain);
  showFilters(isAgain, own.results?.concept ?? null);
}

async function loadMore() {
  const own = shown;
  const isNear = end.offsetParent && end.getBoundingClientRect().top < innerHeight + AHEAD;
  if (own.isLoading || !isNear || !own.results || own.loaded >= own.results.total) return;
  own.isLoading = true;
  try {
    const page = await drawn.fetch({ offset: own.loaded, limit: PAGE }, own.signal);
    own.results.total = page.total;
    grid.show(page.hits, true);
    took(own, page);
  } catch (error) {
    if (own.signal.aborted) return;
    const onclick = () => took(own, { hits: [] });
    fill(end, `${error.message}. `, button("", { onclick }, "Try again"));
  }
}

function took(own, page) {
  own.loaded += page.hits.length;
  own.isLoading = false;
  depths.set(own.question, own.loaded);
  for (const tile of grid.tiles) inView.observe(tile.node);
  fill(end);
  loadMore();
}

function draw(results) {
  const total = isAsked() ? matchesIn(results) : counted(results.matches, "picture");
  fill(byId("total"), total);
  fill(message, !results.matches && emptiness(results));
  const synonyms = Object.values(results.synonyms).flat();
  const notes = [
    synonyms.length > 0 && `Also searched for ${synonyms.join(", ")}.`,
    results.added_words.length > 0 && `Added ${results.added_words.join(", ")}.`,
    results.is_hard && !state.like.length && "These words are hard to match. Try others, or press “More like this” on a good picture.",
    results.notes.map((note) => `Note: ${note}.`),
    isAsked() && results.pending > 0 && `${counted(results.pending, "picture")} not read yet can be found only by name or text.`,
  ];
  fill(remarks, notes.flat().filter(Boolean).map((note) => `${note} `), chosenByWords(results.concept));
  byId("export-matches").hidden = !session.is_owner || !results.matches;
  grid.show(results.hits);
}

function emptiness(results) {
  if (session.needs_words && !state.q) {
    return [icon("search"), element("h2", {}, "Search for some words"), element("p", {}, "The pictures come from another engine.")];
  }
  const isNarrowed = state.where.length > 0 || state.sense.length > 0;
  if (!isAsked() && !isNarrowed && !results.total) {
    const advice = activity?.task ? "They will appear here as they are found." : "To add some, run: intently serve FOLDER";
    return [icon("picture"), element("h2", {}, "No pictures yet"), session.is_owner && element("p", {}, advice)];
  }
  const heading = state.q ? `No good match for “${state.q}”` : isAsked() ? "Nothing here looks much like that" : "No pictures";
  const advice = results.pending ? "Pictures are still being read, so there may be one soon." : "Try other words, or search by a picture.";
  return [
    icon("search"),
    element("h2", {}, heading),
    element("p", {}, isNarrowed ? "There may be some outside your filters." : advice),
    isNarrowed && button("", { onclick: () => go({ where: [], sense: [] }) }, "Remove the filters"),
  ];
}

function fail(error, signal) {
  const again = () => signal.aborted || byId("results").hidden || showResults({ isAgain: true });
  grid.show([]);
  for (const each of [byId("total"), remarks]) fill(each);
  const { isPassing } = error;
  fill(message, element("h2", { role: "alert" }, isPassing ? "One moment" : "That search cannot be done"), element("p", {}, `${error.message}.`));
  if (isPassing) setTimeout(again, RETRY_PAUSE);
}

// New pictures are shown unasked only where the searcher has nothing to lose by it.
document.addEventListener("activity", (event) => {
  const { results, isLoading } = shown;
  if (byId("results").hidden || !results || isLoading) return;
  const isBehind = event.detail.hasChanged || activity.pending !== results.pending || event.detail.hasEnded || (activity.results > 0 && !results.total && !state.q && !state.where.length);
  const isBare = !results.matches || grid.tiles.some((tile) => !tile.hit.thumbnail);
  if (!isBehind || !isBare || byId("detail").open) return;
  event.preventDefault();
  showResults({ isAgain: true, isQuiet: true });
});

// While the next results load, the tiles are still those of the search before.
document.addEventListener("action", (event) => byId("results").hidden || drawn?.act(...event.detail));

byId("export-matches").addEventListener("click", exportMatches);
new IntersectionObserver(loadMore, { rootMargin: `${AHEAD}px` }).observe(end);
