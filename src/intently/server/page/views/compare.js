// Two methods side by side, on one query.

import { get, latestOnly, RETRY_PAUSE } from "../api.js";
import { byId, choice, element, fill } from "../dom.js";
import { capitalised, matchesIn } from "../format.js";
import { Grid } from "../parts/grid.js";
import { identity } from "../parts/selection.js";
import { go, intent, isAsked, state } from "../state.js";

const DEPTH = 30;
const nextSignal = latestOnly();
const verdict = element("p.agreement", { role: "status" });
const sides = [side("method", "auto", "Left method"), side("other", "cosine", "Right method")];
let methods;
let shownQuestion;

byId("compare").append(verdict, element("div.sides", {}, sides.map(({ node }) => node)));

function side(parameter, usual, label) {
  const [head, problem, grid] = [element("div.head"), element("p.empty"), new Grid({ stacksCopies: false })];
  grid.onrefresh = markDifferences;
  return { parameter, usual, label, head, problem, grid, node: element("div.side", {}, head, problem, grid.node) };
}

export async function showCompare({ isAgain }) {
  const question = JSON.stringify([intent(), state.other]);
  if (question === shownQuestion && !isAgain) return;
  shownQuestion = question;
  const signal = nextSignal();
  methods ??= await get("methods").then((all) => all.filter(({ kind }) => kind === "ranks"), () => null);
  fill(verdict, isAsked() ? "Comparing…" : "Search for something, to see how two methods rank it.");
  await Promise.all(sides.map((each) => showSide(each, signal)));
  if (signal.aborted || !isAsked()) return;
  const [left, right] = sides.map(({ grid }) => new Set(grid.tiles.map(({ hit }) => identity(hit))));
  const shared = [...left].filter((each) => right.has(each)).length;
  const canCompare = left.size > 0 && right.size > 0;
  fill(verdict, canCompare && `${shared} of the first ${left.size} are on both sides. A marked picture is on one side only.`);
  markDifferences();
}

async function showSide({ parameter, usual, label, head, problem, grid, node }, signal) {
  const method = (grid.method = state[parameter] || (usual === state.method ? "auto" : usual));
  const names = [...new Set([...(methods ?? []).map(({ name }) => name), method])];
  const summary = methods?.find(({ name }) => name === method.split(":")[0])?.summary ?? "";
  const figures = element("span.faint");
  const picker = choice({ "aria-label": label, "data-name": parameter }, names.map((name) => [name, name]), method, (name) =>
    go({ [parameter]: name }),
  );
  fill(head, picker, figures, element("p.faint", {}, capitalised(summary)));
  fill(problem);
  if (!isAsked()) return grid.show([]);
  node.setAttribute("aria-busy", true);
  try {
    const results = await get("search", { ...intent(), method, limit: DEPTH, log: false }, signal);
    figures.textContent = [matchesIn(results), ...results.notes].join(" · ");
    grid.show(results.hits);
  } catch (error) {
    if (signal.aborted) return;
    fill(problem, `${error.message}.`);
    grid.show([]);
    const again = () => signal.aborted || byId("compare").hidden || showCompare({ isAgain: true });
    if (error.isPassing) setTimeout(again, RETRY_PAUSE);
  }
  node.setAttribute("aria-busy", false);
}

function markDifferences() {
  sides.forEach(({ grid }, at) => {
    const ranks = new Map(sides[1 - at].grid.tiles.map(({ hit }, rank) => [identity(hit), rank + 1]));
    grid.tiles.forEach((tile, rank) => {
      const other = ranks.get(identity(tile.hit));
      tile.setBadge(`${rank + 1}`, other ? `Number ${other} on the other side` : "Not on the other side");
      tile.node.classList.toggle("only", ranks.size > 0 && !other);
    });
  });
}
