// How likely each position is to be looked at: as a line, and for a grid as its cells too.

import { drawing, element } from "../dom.js";
import { counted, percent } from "../format.js";

const MOST_POSITIONS = 40;
const MOST_ROWS = 5;
const BOX = { left: 42, right: 350, top: 10, bottom: 140 };

export function curve({ columns, searches, chances, is_measured }) {
  const layout = ["Layout not known", "A list"][columns] ?? `A grid of ${columns} columns`;
  const origin = is_measured ? "Measured" : "Assumed, until more pictures have changed places";
  return element(
    `figure.curve${is_measured ? "" : ".assumed"}`,
    {},
    element("figcaption", {}, element("strong", {}, layout), element("span.faint", {}, `${counted(searches, "search", "searches")} · ${origin}`)),
    line(chances.slice(0, MOST_POSITIONS)),
    columns > 1 && cells(chances.slice(0, MOST_ROWS * columns), columns),
  );
}

function line(chances) {
  const [last, most] = [chances.length - 1, Math.max(1, ...chances)];
  const x = (at) => BOX.left + ((BOX.right - BOX.left) * at) / Math.max(last, 1);
  const y = (chance) => BOX.bottom - ((BOX.bottom - BOX.top) * chance) / most;
  const ticks = [...chances.keys()].filter((at) => at === 0 || (at + 1) % (last < 20 ? 5 : 10) === 0);
  const points = chances.map((chance, at) => `${x(at)},${y(chance)}`).join(" ");
  const label = `The chance of being looked at: ${ticks.map((at) => `${percent(chances[at])} at position ${at + 1}`).join(", ")}`;
  return drawing(
    "svg",
    { viewBox: "0 0 360 162", role: "img", "aria-label": label },
    [0, 0.5, 1].map((chance) => [
      drawing("line", { x1: BOX.left, x2: BOX.right, y1: y(chance), y2: y(chance) }),
      drawing("text", { x: BOX.left - 6, y: y(chance) + 4, "text-anchor": "end" }, percent(chance)),
    ]),
    ticks.map((at) => drawing("text", { x: x(at), y: BOX.bottom + 17, "text-anchor": "middle" }, `${at + 1}`)),
    drawing("polygon", { points: `${x(0)},${y(0)} ${points} ${x(last)},${y(0)}` }),
    drawing("polyline", { points }),
  );
}

function cells(chances, columns) {
  const cell = (chance, at) => {
    const made = element("span", { title: `Position ${at + 1}: ${percent(chance)}` }, columns <= 12 && Math.round(100 * chance));
    made.style.setProperty("--chance", Math.min(chance, 1));
    return made;
  };
  const grid = element("div.cells", { role: "img", "aria-label": "The same chances, laid out as the grid's first rows" }, chances.map(cell));
  grid.style.setProperty("--columns", columns);
  return grid;
}
