// Starts the parts, and shows the view that the URL names.

import { session, signIn } from "./api.js";
import { byId, isPlain } from "./dom.js";
import { watchActivity } from "./parts/activity.js";
import { showChips } from "./parts/chips.js";
import { tell } from "./parts/notice.js";
import { showPrivacy } from "./parts/privacy.js";
import { showWords } from "./parts/searchbox.js";
import "./parts/uploads.js";
import { announce, linkTo, state, subscribe, visit } from "./state.js";
import { showCompare } from "./views/compare.js";
import { showConcepts } from "./views/concepts.js";
import { showDetail } from "./views/detail.js";
import { showInsights } from "./views/insights.js";
import { showResults } from "./views/results.js";
import { showStatus } from "./views/status.js";

const VIEWS = { results: showResults, compare: showCompare, concepts: showConcepts, insights: showInsights, status: showStatus };
const OWNERS = ["concepts", "insights"];

const isOffered = (view) => Object.hasOwn(VIEWS, view) && !(view === "concepts" && session.is_read_only);

function show(details) {
  const needsToken = !session.may_search || (OWNERS.includes(state.view) && !session.is_owner);
  const view = needsToken ? "status" : isOffered(state.view) ? state.view : "results";
  document.body.dataset.view = view;
  document.body.classList.toggle("locked", !session.may_search);
  for (const name of Object.keys(VIEWS)) byId(name).hidden = name !== view;
  for (const name of ["compare", ...OWNERS, "status"]) {
    byId(`to-${name}`).href = linkTo({ view: name === view ? "" : name, days: "", taught: "", ...(view === "compare" && { other: "" }) });
    byId(`to-${name}`).setAttribute("aria-current", name === view ? "page" : "false");
  }
  for (const name of OWNERS) byId(`to-${name}`).hidden = !(session.is_owner && isOffered(name));
  const about = { status: "Status", insights: "Insights", concepts: "Concepts" }[view] ?? state.q;
  document.title = byId("heading").textContent = about ? `${about} – Intently` : "Intently";
  showWords(details);
  showChips();
  showPrivacy();
  VIEWS[view](details);
  showDetail();
}

/** The token leaves the address bar at once, so that it is not shared with a search. */
async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(history.state, "", location.pathname + location.search);
  try {
    if (!(await signIn(token)) && token) tell("That link's token is no longer valid.");
  } catch (error) {
    tell(error.message);
  }
  announce({ isReturn: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-go]");
  if (!link || !isPlain(event)) return;
  event.preventDefault();
  visit(link.href);
});

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, select, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") byId("words").select();
  else if (event.key === "?") byId("keys").showModal();
  else return;
  event.preventDefault();
});

byId("show-keys").addEventListener("click", () => byId("keys").showModal());
byId("skip").addEventListener("click", () => document.querySelector("section:not([hidden]) .tile a[tabindex='0']")?.focus());
addEventListener("hashchange", start);
for (const name of ["scrollend", "pagehide"]) {
  addEventListener(name, () => history.replaceState({ ...history.state, scrolled: scrollY }, ""));
}
history.scrollRestoration = "manual";
subscribe(show);
await start();
watchActivity();
if (!location.search && matchMedia("(hover: hover)").matches) byId("words").focus();
