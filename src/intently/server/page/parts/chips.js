// Each piece of the searcher's intent, as a chip that removes it.

import { button, byId, element, fill, icon } from "../dom.js";
import { capitalised, lastPart } from "../format.js";
import { boxOf, go, NO_CONCEPT, state, toggled } from "../state.js";
import { standingOut, statementOf } from "./attributes.js";
import { boxedMiniature, miniature } from "./examples.js";

const SORTS = { newest: "Newest first", oldest: "Oldest first" };

/** By id, the names of the senses that have been seen. */
export const senseNames = new Map();

export function showChips() {
  const list = byId("chips");
  const without = (name, value) => ({ [name]: toggled(state[name], value) });
  const chips = [
    state.q && chip("words", state.q, { q: "", sense: [] }, icon("search")),
    state.sense.map((id) => chip(`sense ${id}`, senseNames.get(id) ?? "This meaning", without("sense", id), cover(id))),
    state.like.map((id) => chip(`like ${id}`, "More like this", without("like", id), miniature(id))),
    state.box && chip("boxed", "This part", { box: "" }, state.like[0] && boxedMiniature(state.like[0], boxOf(state.box) ?? [])),
    state.unlike.map((id) => chip(`unlike ${id}`, "Less like this", without("unlike", id), miniature(id))),
    state.attribute.map((written) => statement(written, without("attribute", written))),
    state.concept && chip("concept", state.concept === NO_CONCEPT ? "No concept" : `Concept: ${state.concept}`, { concept: "" }, icon("concept")),
    state.where.map((filter) => chip(`where ${filter}`, described(filter), without("where", filter), icon("filter"))),
    state.sort && chip("sort", SORTS[state.sort] ?? state.sort, { sort: "" }),
    state.method && state.view !== "compare" && chip("method", `Method: ${state.method}`, { method: "" }),
  ];
  const hadFocus = list.contains(document.activeElement);
  const names = () => [...list.querySelectorAll("button")].map((each) => each.dataset.name);
  const before = names();
  fill(list, chips);
  const added = before.length > 0 && list.children[names().findLastIndex((name) => !before.includes(name))];
  if (added) list.scrollLeft = added.offsetLeft + added.offsetWidth - list.offsetLeft - list.clientWidth + 5;
  list.hidden = !list.children.length || ["status", "insights", "concepts"].includes(document.body.dataset.view);
  if (hadFocus && !list.contains(document.activeElement)) (list.querySelector("button") ?? byId("words")).focus();
}

function chip(name, label, changes, mark) {
  const attributes = { "aria-label": `Remove: ${label}`, "data-name": name, onclick: () => go(changes) };
  const kind = name.split(" ")[0];
  return element("li", {}, button(`.chip.${kind}`, attributes, mark, element("span", {}, label), icon("close")));
}

function statement(written, changes) {
  const { words, reference, compares } = statementOf(written);
  if (!compares) return chip(`attribute ${written}`, `${standingOut().indexOf(written) + 1}. Stands out as ${words}`, changes);
  const label = `${capitalised(words)} ${/^as /i.test(words) ? "as" : "than"} this`;
  return chip(`attribute ${written}`, label, changes, miniature(reference ?? state.like.at(-1) ?? ""));
}

const cover = (sense) => sense.includes("@") && miniature(sense.split("@").at(-1));

function described(filter) {
  const [, name, value] = filter.match(/^(?:picture\.|column\.)?([^<>=!]+)=(.*)$/s) ?? [];
  return name ? `${name}: ${name === "folder" ? lastPart(value) : value}` : filter;
}
