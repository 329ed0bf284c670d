// Each piece of the searcher's intent, as a chip that removes it.

import { button, byId, element, fill, icon } from "../dom.js";
import { lastPart } from "../format.js";
import { go, state, toggled } from "../state.js";
import { miniatureOf } from "./uploads.js";

const UPLOAD_ID_CHARS = 64;
const SORTS = { newest: "Newest first", oldest: "Oldest first" };

/** By id, the names of the senses that have been seen. */
export const senseNames = new Map();

export function showChips() {
  const list = byId("chips");
  const without = (name, value) => ({ [name]: toggled(state[name], value) });
  const chips = [
    state.q && chip("words", state.q, { q: "", sense: [] }, icon("search")),
    state.sense.map((id) => chip(`sense ${id}`, senseNames.get(id) ?? "This meaning", without("sense", id), cover(id))),
    state.like.map((id) => chip(`like ${id}`, "More like this", without("like", id), picture(id))),
    state.unlike.map((id) => chip(`unlike ${id}`, "Less like this", without("unlike", id), picture(id))),
    state.where.map((filter) => chip(`where ${filter}`, described(filter), without("where", filter), icon("filter"))),
    state.sort && chip("sort", SORTS[state.sort] ?? state.sort, { sort: "" }),
    state.method && state.view !== "compare" && chip("method", `Method: ${state.method}`, { method: "" }),
  ];
  const hadFocus = list.contains(document.activeElement);
  fill(list, chips);
  list.hidden = !list.children.length || ["status", "insights"].includes(document.body.dataset.view);
  if (hadFocus && !list.contains(document.activeElement)) (list.querySelector("button") ?? byId("words")).focus();
}

function chip(name, label, changes, mark) {
  const attributes = { "aria-label": `Remove: ${label}`, "data-name": name, onclick: () => go(changes) };
  const kind = name.split(" ")[0];
  return element("li", {}, button(`.chip.${kind}`, attributes, mark, element("span", {}, label), icon("close")));
}

function picture(id) {
  const src = id.length === UPLOAD_ID_CHARS ? miniatureOf(id) : `api/v1/pictures/${encodeURIComponent(id)}/thumbnail`;
  const onerror = (event) => event.target.replaceWith(icon("picture"));
  return src ? element("img", { src, alt: "", onerror }) : icon("picture");
}

const cover = (sense) => sense.includes("@") && picture(sense.split("@").at(-1));

function described(filter) {
  const [, name, value] = filter.match(/^(?:picture\.|column\.)?([^<>=!]+)=(.*)$/s) ?? [];
  return name ? `${name}: ${name === "folder" ? lastPart(value) : value}` : filter;
}
