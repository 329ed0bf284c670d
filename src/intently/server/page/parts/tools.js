// The ways to refine a search, each offered only where it applies.

import { button, byId, fill, icon } from "../dom.js";
import { go, state } from "../state.js";
import { comparing } from "./attributes.js";
import { drawBox } from "./boxing.js";
import { canShow, exampleOf, miniature } from "./examples.js";
import { tell } from "./notice.js";
import { canAsk, showQuestions } from "./questions.js";

const [row, form] = ["tools", "comparing"].map(byId);

export function showTools(isComparing = false) {
  const [first, last] = [state.like[0], state.like.at(-1)];
  const tool = (name, label, attributes) => button(".tool", { "data-name": name, ...attributes }, icon(name), label);
  const ask = () => go({ ask: state.ask ? "" : "yes" }, { replace: true });
  fill(
    row,
    canShow(first) && tool("box", state.box ? "Change the box" : "Find a part of it", { onclick: () => boxOn(first) }),
    last && tool("but", "Like this, but…", { "aria-expanded": String(isComparing), onclick: () => showTools(!isComparing) }),
    canAsk() && tool("ask", "Ask me yes or no", { "aria-expanded": String(Boolean(state.ask)), onclick: ask }),
  );
  const hadFocus = form.contains(document.activeElement);
  fill(form, isComparing && [miniature(last), comparing(last)]);
  if (isComparing) form.querySelector("input").focus();
  else if (hadFocus) row.querySelector("[data-name=but]")?.focus();
  showQuestions();
}

async function boxOn(id) {
  const example = await exampleOf(id);
  if (example) drawBox(id, example);
  else tell("That picture cannot be shown.");
}
