// Watching what the server does in the background.

import { get, remembered, session, signIn } from "../api.js";
import { button, byId, element, fill } from "../dom.js";
import { counted, number, timeLeft } from "../format.js";
import { announce, linkTo } from "../state.js";
import { tell } from "./notice.js";

const [BUSY_PAUSE, IDLE_PAUSE] = [1000, 5000];
const pill = byId("activity");
let timer;
let hasNews = false;

export let activity = null;

/** Tells the page with an "activity" event. A listener that brings itself up to date cancels it. */
export async function watchActivity() {
  clearTimeout(timer);
  const before = activity;
  if (session.may_search && !document.hidden) activity = await get("activity").catch(lastKnown);
  if (session.is_owner && activity?.is_owner === false && activity !== before) await lapse();
  if (activity !== before) {
    const hasChanged = Boolean(before) && ["results", "pending"].some((name) => before[name] !== activity[name]);
    const hasEnded = Boolean(before?.task) && !activity.task;
    const event = new CustomEvent("activity", { detail: { hasChanged, hasEnded }, cancelable: true });
    hasNews = document.dispatchEvent(event) && (hasNews || hasChanged);
    draw();
  }
  clearTimeout(timer);
  timer = setTimeout(watchActivity, activity?.task || activity?.pending ? BUSY_PAUSE : IDLE_PAUSE);
}

const lastKnown = (error) => (error.status === 401 ? { ...activity, is_owner: false } : activity);

/** A server that starts again has a new token. Another tab may have been given it. */
async function lapse() {
  remembered.values.clear();
  if (!(await signIn().catch(() => false))) tell("The token is no longer valid. Open the link that the server printed.");
  announce({ isAgain: true, isUpdate: true });
}

export function caughtUp() {
  hasNews = false;
  if (activity) draw();
}

export function progressOf({ task, done, total, seconds_left }) {
  const figures = total ? `${number(done)} of ${number(total)}` : done > 0 && number(done);
  return [
    element("progress", { "aria-label": task, max: total || null, value: total ? done : null }),
    element("span", {}, [task, figures, timeLeft(seconds_left)].filter(Boolean).join(" · ")),
  ];
}

function draw() {
  const { task, pending, has_failed } = activity;
  const link = (...children) => element("a", { href: linkTo({ view: "status" }), "data-go": true, "data-name": "status" }, children);
  const onclick = () => announce({ isAgain: true, isUpdate: true });
  fill(
    pill,
    task && link(progressOf(activity)),
    !task && has_failed && session.is_owner && link("Indexing stopped. See why"),
    !task && !has_failed && pending > 0 && link(`${counted(pending, "picture")} not read yet`),
    hasNews && button("", { onclick, "data-name": "update" }, "Update results"),
  );
  pill.hidden = !pill.children.length;
}

document.addEventListener("visibilitychange", watchActivity);
