// One picture, with all that is known of it.

import { get, latestOnly } from "../api.js";
import { button, byId, element, fill, icon, iconButton } from "../dom.js";
import { counted, isWebLink, period, titleOf } from "../format.js";
import { comparing } from "../parts/attributes.js";
import { drawBox } from "../parts/boxing.js";
import { activeGrid } from "../parts/grid.js";
import { outlineOf, staged } from "../parts/outline.js";
import { isSelected, select } from "../parts/selection.js";
import { detailsOf } from "../parts/tile.js";
import { AFRESH, following, go, intent, isAmong, isAsked, linkTo, shortId, state, steer } from "../state.js";

const PREVIEW_SIDE = 1024;
const MOST_PLACES = 200;
const ORIGINS = { text: "From its text", "look-alikes": "A guess, from look-alikes", model: "A guess, by the model", concept: "A guess, by a taught concept" };
const dialog = byId("detail");
const [stage, panel] = [element("div.stage"), element("div.panel", { tabindex: 0, role: "group", "aria-label": "About it" })];
const [previous, next] = [
  iconButton(".previous", "left", "Previous picture", { onclick: () => step(-1) }),
  iconButton(".next", "right", "Next picture", { onclick: () => step(1) }),
];
const nextSignal = latestOnly();
let current;
let but; // one for each picture, so that what is typed stays when its details come

dialog.append(iconButton(".close", "close", "Close", { onclick: close, autofocus: true }), element("div.viewer", {}, stage, previous, next), panel);

const readTiles = () => activeGrid?.tiles.filter((tile) => tile.hit.thumbnail) ?? [];
const position = () => readTiles().findIndex(({ hit }) => hit.id === current?.id && hit.key === current?.key);

export async function showDetail() {
  const signal = nextSignal();
  if (!state.picture) {
    if (!dialog.open) return;
    dialog.close();
    return activeGrid?.focus(readTiles()[position()]);
  }
  const isWanted = ({ hit }) => hit.id.startsWith(state.picture) && (hit.key ?? "") === state.key;
  const known = readTiles().find(isWanted)?.hit;
  const method = (state.view === "compare" && activeGrid?.method) || state.method;
  current = null;
  fill(stage);
  if (known) draw({ hit: known });
  else fill(panel, element("h2.unseen", { id: "detail-title" }, "Picture"));
  if (!dialog.open) dialog.showModal();
  try {
    draw(await get(`pictures/${encodeURIComponent(state.picture)}`, { ...intent(), method, key: state.key }, signal), signal);
  } catch (error) {
    if (!signal.aborted) panel.append(element("p", { role: "alert" }, `${error.message}.`));
  }
}

function close() {
  if (history.state?.isOpened) history.back();
  else go({}, { replace: true });
}

function step(by) {
  const tile = position() >= 0 && readTiles()[position() + by];
  if (!tile) return;
  tile.node.scrollIntoView({ block: "nearest" }); // so that more results load
  go(detailsOf(tile.hit), { replace: true });
}

function draw({ hit, original, places, copies }, signal) {
  const title = hit.fields.title || titleOf(hit) || "Picture";
  if (current?.id !== hit.id) {
    fill(stage, staged(element("img", { src: hit.preview, alt: title }), hit));
    but = comparing(shortId(hit));
  }
  stage.querySelector(".outline")?.remove();
  if (hit.region) stage.append(staged(outlineOf(hit, "meet"), hit));
  current = hit;
  previous.hidden = position() <= 0;
  next.hidden = position() < 0 || position() === readTiles().length - 1;
  if (dialog.open && !dialog.contains(document.activeElement)) dialog.firstChild.focus();
  if (original && Math.max(hit.width, hit.height) > PREVIEW_SIDE) sharpen(original, signal);
  fill(
    panel,
    element("h2", { id: "detail-title" }, title),
    element("p.faint", {}, [`${hit.width} × ${hit.height}`, hit.date && period(hit.date)].filter(Boolean).join(" · ")),
    actions(hit, original),
    part("Like this, but", but),
    hit.why && reasons(hit),
    part("Text", Object.keys(hit.fields).length > 0 && facts(Object.entries(hit.fields))),
    hit.why && [labels(hit.why.labels), standing(hit.why.stands_out)],
    places && placesOf(places),
    part("Near-copies", copies?.length > 0 && element("ul.copies", {}, copies.map(copy))),
  );
}

/** The original takes the preview's place if the searcher lingers, and if the browser can show it. */
function sharpen(original, signal) {
  setTimeout(() => {
    if (signal.aborted) return;
    const full = Object.assign(new Image(), { src: original });
    full.decode().then(() => signal.aborted || (stage.firstChild.src = original), () => {});
  }, 300);
}

const part = (heading, content) => content && [element("h3", {}, heading), content];

const facts = (pairs) =>
  element("dl", {}, pairs.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));

const outward = (href, text) => element("a", { href, target: "_blank", rel: "noopener noreferrer", "data-name": href, ...following(() => current) }, text);

function actions(hit, original) {
  const toggle = (event) => {
    select([hit], !isSelected(hit));
    event.currentTarget.setAttribute("aria-pressed", isSelected(hit));
  };
  const steering = (kind) => ({
    "aria-pressed": String(isAmong(hit, state[kind])),
    "data-name": kind,
    onclick: () => steer(kind, hit),
  });
  return [
    element(
      "div.actions",
      {},
      button(".primary", steering("like"), icon("more"), "More like this"),
      button("", steering("unlike"), icon("less"), "Less"),
      button("", { "aria-pressed": String(isSelected(hit)), "data-name": "select", onclick: toggle }, icon("tick"), "Select"),
      button("", { "data-name": "box", onclick: () => drawBox(shortId(hit), hit) }, icon("box"), "Find a part of it"),
    ),
    element("p.links", {}, original && outward(original, "Open the original"), isWebLink(hit.link) && outward(hit.link, "Open its page")),
  ];
}

function reasons({ is_match, confidence, why, region }) {
  if (!isAsked()) return null;
  const chance = `${Math.min(Math.max(Math.round(100 * confidence), 1), 99)}% likely`;
  const lines = [
    why.words.length > 0 && `Its text has: ${why.words.join(", ")}.`,
    state.q && !why.words.length && "Its text has none of your words, so it was judged by what it shows.",
    region && "What you boxed was found where the outline is.",
    why.likeness != null && `Its likeness to what you liked is ${why.likeness.toFixed(2)}, of 1.`,
  ];
  return part(is_match ? "Why it matched" : "Why it is a weak result", [
    element(`p.verdict.${is_match ? "good" : "poor"}`, {}, `${is_match ? "A match" : "Not a match"} · ${chance}`),
    lines.map((line) => line && element("p", {}, line)),
  ]);
}

function labels(found) {
  const label = ({ name, origin }) => {
    const href = linkTo({ ...AFRESH, q: name });
    return element("li", {}, element("a.chip", { href, "data-go": true, title: ORIGINS[origin] }, origin === "text" ? name : `${name}?`));
  };
  return part("Labels", found.length > 0 && element("ul.labels", { "aria-label": "Labels" }, found.map(label)));
}

function standing(names) {
  const link = (name) => element("a.chip", { href: linkTo({ attribute: [...new Set([...state.attribute, name])] }), "data-go": true }, name);
  return part("Stands out as", names.length > 0 && element("ul.labels", { "aria-label": "Stands out as" }, names.map((name) => element("li", {}, link(name)))));
}

function placesOf(places) {
  const lines = (place) => [
    place.location && element("code", {}, place.location),
    places.length > 1 && place.caption && element("span", {}, place.caption),
    places.length > 1 && isWebLink(place.link) && outward(place.link, place.link),
  ];
  const told = places.slice(0, MOST_PLACES).map(lines).filter((each) => each.some(Boolean));
  const list = element("ul.places", {}, told.map((each) => element("li", {}, each)));
  const rest = places.length > MOST_PLACES && element("p.faint", {}, `and ${counted(places.length - MOST_PLACES, "other")}`);
  return part(places.length > 1 ? `In ${counted(places.length, "place")}` : "Where it is", told.length > 0 && [list, rest]);
}

function copy(hit) {
  const size = `${hit.width} × ${hit.height}`;
  const image = element("img", { src: hit.thumbnail, alt: titleOf(hit) || "Near-copy" });
  return element("li", {}, element("a", { href: linkTo(detailsOf(hit)), "data-go": true }, image, element("small", {}, size)));
}

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  close();
});
dialog.addEventListener("close", () => state.picture && !dialog.open && close()); // a browser may not let it be held open
dialog.addEventListener("click", (event) => event.target === dialog && close());
dialog.addEventListener("keydown", (event) => {
  if (!current || event.target.closest("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = {
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    m: () => steer("like", current),
    l: () => steer("unlike", current),
  }[event.key.toLowerCase()];
  action?.();
});
