// What the click log tells its owner.

import { get, latestOnly, parameters, session } from "../api.js";
import { byId, choice, element, fill, icon } from "../dom.js";
import { counted, number, percent, titleOf } from "../format.js";
import { curve } from "../parts/curve.js";
import { logControls } from "../parts/logbook.js";
import { detailsOf } from "../parts/tile.js";
import { go, linkTo, state } from "../state.js";

const PERIODS = [["", "All time"], ["1", "Last 24 hours"], ["7", "Last 7 days"], ["30", "Last 30 days"], ["365", "Last year"]];
const MOST_PICTURES = 6;
const USUAL_LAYOUTS = 2; // the others are shown only once they are measured
const view = byId("insights");
const nextSignal = latestOnly();
let shownDays;

export async function showInsights({ isReturn }) {
  const signal = nextSignal();
  // Opening a goal's picture, or closing it, must not fold the queries up.
  if (shownDays === state.days && (state.picture || (isReturn && byId("detail").open))) return;
  if (session.needs_words) return fill(view, nothing("Nothing is logged", "This server searches another engine's results."));
  if (!view.children.length) fill(view, element("p.faint", { role: "status" }, "Reading the log…"));
  view.setAttribute("aria-busy", true);
  try {
    const [found, settings] = await Promise.all([get("insights", { days: state.days }, signal), get("log", {}, signal)]);
    fill(view, head(), found.searches || found.clicks ? figures(found) : emptiness(settings), logControls(settings));
    shownDays = state.days;
  } catch (error) {
    if (signal.aborted) return;
    fill(view, head(), element("p.problem", { role: "alert" }, `${error.message}.`));
  }
  view.setAttribute("aria-busy", false);
}

function head() {
  const periods = PERIODS.some(([days]) => days === state.days) ? PERIODS : [...PERIODS, [state.days, `Last ${state.days} days`]];
  const chooser = choice({ "aria-label": "Period", "data-name": "period" }, periods, state.days, (days) => go({ days }));
  return element("div.title", {}, element("h2", {}, "Insights"), chooser);
}

const nothing = (heading, ...advice) =>
  element("div.empty", {}, icon("insights"), element("h2", {}, heading), advice.map((line) => element("p", {}, line)));

function emptiness({ is_on, server_logs }) {
  if (state.days) return nothing("No searches in this period", "Choose a longer one.");
  return nothing(
    "No searches yet",
    is_on && server_logs ? "Once people search and open pictures, this shows what they want and what they miss." : "Searches are not being logged.",
    ["If you have a log from another engine, run: ", element("code", {}, "intently learn FILE")],
  );
}

function figures({ searches, clicks, clients, first, last, top, without_match, without_click, position_bias }) {
  const total = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, number(value)));
  const days = [...new Set([first, last].filter(Boolean).map((time) => time.slice(0, 10)))];
  return [
    element("dl.totals", {}, Object.entries({ Searches: searches, Clicks: clicks, Clients: clients }).map(total)),
    days.length > 0 && element("p.faint", {}, days.length > 1 ? `From ${days.join(" to ")}.` : `On ${days[0]}.`),
    element("h3", {}, "Top queries"),
    top.length > 0 ? [element("div.row.faint", { "aria-hidden": "true" }, ["Query", "Searches", "Clicked"].map((name) => element("span", {}, name))), top.map(topQuery)] : none(),
    element("div.pair", {}, queries("No match", "What people miss.", without_match), queries("No click", "These had matches, and nobody chose one.", without_click)),
    position_bias.length > 0 && [
      element("h3", {}, "Where people look"),
      element("p.faint", {}, "The chance that a position is looked at, if the first one is. Where the chance is low, a click counts for more."),
      element("div.pair", {}, position_bias.filter((each, at) => at < USUAL_LAYOUTS || each.is_measured).map(curve)),
    ],
  ];
}

const none = () => element("p.faint", {}, "None.");

const searchFor = (q, text = q) => element("a", { href: `./?${parameters({ q })}`, "data-go": true }, text);

function queries(heading, about, listed) {
  const row = ({ text, searches }) => element("li", {}, searchFor(text), element("span.size", {}, number(searches)));
  return element("div", {}, element("h3", {}, heading), listed.length > 0 ? [element("p.faint", {}, about), element("ul.queries", {}, listed.map(row))] : none());
}

function topQuery({ text, searches, clients, clicks, click_rate, goals }) {
  const body = element("div.goals");
  const ontoggle = async ({ target }) => {
    if (!target.open) return;
    const facts = element("p.faint", {}, `${counted(clicks, "click")} · ${counted(clients, "client")} · `, searchFor(text, "See its results"));
    try {
      if (clicks && !goals.length) {
        fill(body, facts, element("p.faint", { role: "status" }, "Finding its goals…"));
        goals = (await get("insights", { q: text, days: state.days })).top[0]?.goals ?? [];
      }
      fill(body, facts, goals.length > 0 ? goals.map(goal) : element("p", {}, "Too few clicks to tell what people mean by it."));
    } catch (error) {
      fill(body, facts, element("p", { role: "alert" }, `${error.message}.`));
    }
  };
  const figure = (value, unit) => element("span", {}, value, element("span.unseen", {}, ` ${unit} `));
  const summary = element(
    "summary.row",
    {},
    element("span.query", {}, icon("right"), element("bdi", {}, text)),
    figure(number(searches), "searches,"),
    click_rate == null ? element("span", {}, "–") : figure(percent(click_rate), "with a click"),
  );
  return element("details", { ontoggle }, summary, body);
}

function goal({ name, share, pictures }) {
  const picture = (hit) => {
    const image = element("img", { src: hit.thumbnail, alt: titleOf(hit) || name });
    const onclick = (event) => {
      event.preventDefault();
      go(detailsOf(hit), { marks: { isOpened: true } });
    };
    return element("li", {}, element("a", { href: linkTo(detailsOf(hit)), onclick }, image));
  };
  return element(
    "div.goal",
    {},
    element("p", {}, element("strong", {}, name), element("span.size", {}, percent(share)), element("progress", { value: share, "aria-hidden": "true" })),
    element("ul", {}, pictures.filter((hit) => hit.thumbnail).slice(0, MOST_PICTURES).map(picture)),
  );
}
