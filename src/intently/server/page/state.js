// All that the page shows follows from its URL, so Back, reload and sharing need nothing more.

import { parameters } from "./api.js";

const TEXTS = ["q", "sort", "method", "view", "other", "picture", "key", "days", "box", "concept", "ask", "taught"];
const LISTS = ["like", "unlike", "sense", "where", "by", "attribute"];
const INTENT = ["q", "like", "unlike", "sense", "where", "method", "box", "attribute", "concept"];
const ID_CHARS = 16;
const listeners = [];

function read() {
  const found = new URLSearchParams(location.search);
  return Object.fromEntries([
    ...TEXTS.map((name) => [name, found.get(name) ?? ""]),
    ...LISTS.map((name) => [name, [...new Set(found.getAll(name))].filter(Boolean)]),
  ]);
}

export let state = read();

export function subscribe(listener) {
  listeners.push(listener);
}

export function announce(details = {}) {
  state = read();
  for (const listener of listeners) listener(details);
}

/** A box lies on the first like, and goes with it. */
export function linkTo(changes) {
  const box = (changes.like ?? state.like)[0] === state.like[0] ? state.box : "";
  return `./?${parameters({ ...state, picture: "", key: "", box, ...changes })}`.replace(/\?$/, "");
}

export function visit(link, { replace = false, marks = {} } = {}) {
  const isHere = new URL(link, location).href === location.href;
  if (replace || isHere) history.replaceState({ ...history.state, ...marks }, "", link);
  else {
    history.replaceState({ ...history.state, scrolled: scrollY }, "");
    history.pushState(marks, "", link);
  }
  announce({ isAgain: isHere });
}

export const go = (changes, options) => visit(linkTo(changes), options);

/** What the server needs to know of the searcher's intent. */
export const intent = () => Object.fromEntries(INTENT.map((name) => [name, state[name]]));

/** Or else the pictures are merely listed. */
export const isAsked = () => Boolean(state.q || state.like.length || state.attribute.length || (state.concept && state.concept !== NO_CONCEPT));

/** The changes that a new subject makes. */
export const AFRESH = { like: [], unlike: [], sense: [], attribute: [], concept: "" };

export const NO_CONCEPT = "none";

export const boxOf = (written) => (/^\d+(,\d+){3}$/.test(written) ? written.split(",").map(Number) : null);

export const toggled = (list, value) => (list.includes(value) ? list.filter((each) => each !== value) : [...list, value]);

export const shortId = (hit) => hit.id.slice(0, ID_CHARS);

export const isAmong = (hit, ids) => ids.some((id) => hit.id.startsWith(id));

/** Say what the searcher did with a result, before the page moves on. */
export const report = (action, hit, isCover) => document.dispatchEvent(new CustomEvent("action", { detail: [action, hit, isCover] }));

/** The listeners that report a link's being followed, in this tab or another. */
export const following = (hit) => ({
  onclick: () => report("click", hit()),
  onauxclick: (event) => event.button === 1 && report("click", hit()),
});

/** Add a picture to "like" or "unlike", and take it out of the other. Asked twice, it is taken out. */
export function steer(kind, hit) {
  const without = (ids) => ids.filter((id) => !hit.id.startsWith(id));
  const changes = { like: without(state.like), unlike: without(state.unlike), sort: "" };
  if (!isAmong(hit, state[kind])) {
    changes[kind].push(shortId(hit));
    report(kind === "like" ? "like" : "dislike", hit);
  }
  go(changes);
}

addEventListener("popstate", () => announce({ isReturn: true }));
