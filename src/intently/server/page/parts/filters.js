// The panel with the order, and with counts that act as filters.

import { get, latestOnly, remembered, session } from "../api.js";
import { button, byId, choice, element, fill, icon } from "../dom.js";
import { amount, capitalised, lastPart } from "../format.js";
import { go, intent, state, toggled } from "../state.js";
import { ordering } from "./attributes.js";
import { loadConcepts, picker } from "./picker.js";

const [panel, content, toggle] = ["filters", "counts", "toggle-filters"].map(byId);
const SORTS = [["", "Best match"], ["newest", "Newest first"], ["oldest", "Oldest first"]];
const CLOSED = "intently-filters-closed";
const FIRST_VALUES = 7;
const wide = matchMedia("(min-width: 900px)");
const nextSignal = latestOnly();
const unfolded = new Set();
let columns;
let used;

/** `concept` is the one by which the results were ordered. */
export async function showFilters(isStale, concept = used) {
  const signal = nextSignal();
  used = concept;
  if (panel.hidden) return;
  if (isStale) columns = null;
  if (!content.children.length) draw({}, []);
  try {
    columns ??= await get("columns", {}, signal);
    const known = ["orientation", "concept", ...columns.map(nameOf)];
    const by = [...new Set([...session.counts, ...state.by.filter((name) => known.includes(name))])];
    const [counts] = await Promise.all([get("counts", { ...intent(), by }, signal), loadConcepts(isStale)]);
    if (signal.aborted) return;
    draw(counts, known.filter((name) => !by.includes(name)));
  } catch (error) {
    if (signal.aborted) return;
    draw({}, []);
    content.append(element("p.faint", {}, `${error.message}.`));
  }
}

/** A column may be called as a built-in count is. */
const nameOf = (column) => (["year", "folder", "site", "orientation", "concept"].includes(column) ? `column.${column}` : column);

const labelOf = (name) => capitalised(name.replace(/^column\./, ""));

function draw(counts, others) {
  const add = (name) => go({ by: [...state.by, name] }, { replace: true });
  fill(
    content,
    element(
      "label.field",
      {},
      element("span", {}, "Sort"),
      choice({ "data-name": "sort" }, SORTS, state.sort, (sort) => go({ sort })),
    ),
    Object.entries(counts).map(([name, values]) => values.length > 0 && group(name, values, () => draw(counts, others))),
    others.length > 0 &&
      choice(
        { "aria-label": "Count by", "data-name": "by" },
        [["", "Count by…"], ...others.map((name) => [name, labelOf(name)])],
        "",
        add,
      ),
    picker(used),
    ordering(),
  );
}

function group(name, values, redraw) {
  const isWhole = unfolded.has(name) || values.length <= FIRST_VALUES + 1;
  const shown = values.filter((each, at) => isWhole || at < FIRST_VALUES || state.where.includes(each.filter));
  const onclick = () => {
    unfolded[unfolded.has(name) ? "delete" : "add"](name);
    redraw();
  };
  return element(
    "div.counts",
    { role: "group", "aria-label": labelOf(name) },
    element("h2", {}, labelOf(name)),
    shown.map((each) => value(name, each)),
    values.length > FIRST_VALUES + 1 &&
      button(".link", { onclick, "data-name": `fold ${name}` }, isWhole ? "Fewer" : `${values.length - shown.length} more`),
  );
}

function value(name, { value, count, filter, is_estimate }) {
  // A folder leads further down, and so takes the place of the one above it.
  const kept = name === "folder" ? state.where.filter((each) => !/^(picture\.)?folder=/.test(each)) : state.where;
  const isChosen = state.where.includes(filter);
  return button(
    ".value",
    { "aria-pressed": String(isChosen), "data-name": filter, title: value, onclick: () => go({ where: toggled(kept, filter) }) },
    element("span.box", {}, icon("tick")),
    element("span.name", {}, name === "folder" ? lastPart(value) : value),
    " ",
    element("span.size", {}, amount(count, is_estimate)),
  );
}

function open(isOpen) {
  panel.hidden = !isOpen;
  toggle.setAttribute("aria-expanded", isOpen);
}

toggle.addEventListener("click", () => {
  open(panel.hidden);
  if (wide.matches) remembered.set(CLOSED, panel.hidden ? "yes" : "");
  showFilters();
});
open(wide.matches && !remembered.get(CLOSED));
