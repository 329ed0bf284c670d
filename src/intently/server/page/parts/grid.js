// A grid of results: the matches, a divider, and the weak ones. Tiles that stay glide to their new places.

import { element } from "../dom.js";
import { isAmong, state, steer } from "../state.js";
import { justified } from "./rows.js";
import { identity, isSelected, select } from "./selection.js";
import { Tile } from "./tile.js";

const CAPTION_HEIGHT = 24;

/** The grid that was last used, through which the detail view steps. */
export let activeGrid;

export class Grid {
  tiles = [];
  #known = new Map();
  #hits = [];
  #copies = new Map();
  #lists = [element("ul.tiles", { "aria-label": "Matches" }), element("ul.tiles.weak", { "aria-label": "Weak results" })];
  #divider = element("h2.divider", { hidden: true });
  #current;
  #anchor;
  #hasCaptions = false;

  constructor({ stacksCopies }) {
    this.stacksCopies = stacksCopies;
    const onfocusin = (event) => this.#makeCurrent(this.#tileOf(event.target));
    const [matches, weak] = this.#lists;
    this.node = element("div.grid", { onfocusin, onkeydown: (event) => this.#onKey(event) }, matches, this.#divider, weak);
    this.node.addEventListener("pointerdown", () => (activeGrid = this));
    new ResizeObserver(() => this.#layOut()).observe(this.node);
    document.addEventListener("selection", () => this.refresh());
  }

  /** Start afresh, or else go on with a further page. */
  show(hits, isFurther = false) {
    if (!isFurther) this.#hasCaptions = hits.filter((hit) => hit.caption).length * 3 > hits.length;
    const [before, at] = [this.#current, this.tiles.indexOf(this.#current)];
    this.#hits = isFurther ? [...this.#hits, ...hits] : hits;
    this.tiles = this.#stacked().map((hit) => {
      const tile = this.#known.get(identity(hit)) ?? new Tile(hit, (...what) => this.#select(...what));
      return Object.assign(tile, { hit });
    });
    this.#known = new Map(this.tiles.map((tile) => [identity(tile.hit), tile]));
    this.#arrange(before, at);
    if (!activeGrid?.node.offsetParent) activeGrid = this;
  }

  refresh() {
    this.tiles.forEach((tile, at) => tile.refresh(at + 1, this.#copies.get(identity(tile.hit)) ?? 0));
    this.onrefresh?.();
  }

  /** The usual number of tiles in a full row, or 0 if there is none. */
  get columns() {
    const rows = new Map();
    for (const tile of this.tiles.filter((each) => each.box)) rows.set(rowOf(tile), (rows.get(rowOf(tile)) ?? 0) + 1);
    const counts = [...rows.values()].slice(0, -1).sort((a, b) => a - b);
    return counts[Math.floor(counts.length / 2)] ?? 0;
  }

  focus(tile) {
    tile?.link.focus({ preventScroll: true });
    tile?.node.scrollIntoView({ block: "nearest" });
  }

  /** A near-copy goes under its original, unless it is another product. Pages may overlap while indexing goes on. */
  #stacked() {
    const [shown, firsts] = [new Map(), new Map()];
    this.#copies = new Map();
    for (const hit of this.#hits) {
      const original = this.stacksCopies && firsts.get(hit.copy_of);
      if (original && (!hit.key || hit.key === original.key)) {
        this.#copies.set(identity(original), (this.#copies.get(identity(original)) ?? 0) + 1);
      } else if (!shown.has(identity(hit))) {
        shown.set(identity(hit), hit);
        if (!firsts.has(hit.id)) firsts.set(hit.id, hit);
      }
    }
    const all = [...shown.values()];
    return [...all.filter((hit) => hit.is_match), ...all.filter((hit) => !hit.is_match)];
  }

  #parts = () => [true, false].map((isMatch) => this.tiles.filter((tile) => tile.hit.is_match === isMatch));

  #arrange(before, at) {
    const focused = this.node.contains(document.activeElement) && document.activeElement;
    const [matches, weak] = this.#parts();
    [matches, weak].forEach((tiles, at) => {
      const list = this.#lists[at];
      const present = [...list.children];
      if (present.every((node, each) => node === tiles[each]?.node)) list.append(...tiles.slice(present.length).map(nodeOf));
      else list.replaceChildren(...tiles.map(nodeOf));
      list.hidden = !tiles.length;
    });
    this.#divider.hidden = !weak.length;
    this.#divider.textContent = matches.length ? "Weaker results, which may not be what you mean" : "The nearest pictures";
    this.node.classList.toggle("captioned", this.#hasCaptions);
    this.refresh();
    this.#layOut(true);
    const isWeeded = before && isAmong(before.hit, state.unlike); // the one that takes its place gets the focus
    const isKept = focused && !isWeeded && focused.isConnected && this.#isNearTheTop(this.#tileOf(focused));
    const heir = (isWeeded && this.tiles[at]) || this.tiles[0];
    this.#makeCurrent(isKept || focused === document.activeElement ? this.#tileOf(focused) : heir, false);
    if (focused && focused !== document.activeElement) (isKept ? focused : heir?.link)?.focus({ preventScroll: true });
  }

  #isNearTheTop = (tile) => tile.hit.is_match && tile.box.y < innerHeight / 2;

  #layOut(glides = false) {
    const width = this.node.clientWidth;
    if (!width) return;
    const sizes = { width, height: Math.min(210, 95 + width / 11), gap: width < 600 ? 5 : 10 };
    this.#parts().forEach((tiles, at) => {
      const below = this.#hasCaptions ? CAPTION_HEIGHT : 0;
      const { boxes, height } = justified(tiles.map((tile) => tile.shape), { ...sizes, below });
      this.#lists[at].style.height = `${height}px`;
      tiles.forEach((tile, each) => place(tile, boxes[each], glides));
    });
  }

  #tileOf = (node) => this.tiles.find((tile) => tile.node.contains(node));

  #makeCurrent(tile, isUsed = true) {
    this.#current?.setCurrent(false);
    this.#current = tile;
    tile?.setCurrent(true);
    if (isUsed) activeGrid = this;
  }

  #select(tile, isRange) {
    const ends = [tile, isRange && this.tiles.includes(this.#anchor) ? this.#anchor : tile].map((each) => this.tiles.indexOf(each));
    const range = this.tiles.slice(Math.min(...ends), Math.max(...ends) + 1);
    select(range.map((each) => each.hit), !isSelected(tile.hit));
    this.#anchor = tile;
  }

  #onKey(event) {
    const tile = this.#tileOf(event.target);
    if (!tile || event.ctrlKey || event.metaKey || event.altKey) return;
    const at = this.tiles.indexOf(tile);
    const action = {
      arrowleft: () => this.focus(this.tiles[at - 1]),
      arrowright: () => this.focus(this.tiles[at + 1]),
      arrowup: () => this.focus(nearestInNextRow(tile, this.tiles.slice(0, at).reverse())),
      arrowdown: () => this.focus(nearestInNextRow(tile, this.tiles.slice(at + 1))),
      home: () => this.focus(this.tiles[0]),
      m: tile.hit.thumbnail && (() => steer("like", tile.hit)),
      l: tile.hit.thumbnail && (() => steer("unlike", tile.hit)),
      " ": event.target === tile.link && (() => this.#select(tile, event.shiftKey)),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

const nodeOf = (tile) => tile.node;

const rowOf = ({ hit, box }) => `${hit.is_match} ${box.y}`;

function place(tile, box, glides) {
  const [before, { style }] = [tile.box, tile.node];
  if (before && ["x", "y", "width", "height"].every((side) => before[side] === box[side])) return;
  const transform = ({ x, y }) => `translate(${x}px, ${y}px)`;
  tile.box = box;
  Object.assign(style, { transform: transform(box), width: `${box.width}px` });
  style.setProperty("--height", `${box.height}px`);
  if (glides && before && box.y < 2 * innerHeight && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    tile.node.animate({ transform: [transform(before), transform(box)] }, { duration: 280, easing: "ease-out" });
  }
}

function nearestInNextRow(tile, onward) {
  const distance = ({ box }) => Math.abs(box.x + box.width / 2 - tile.box.x - tile.box.width / 2);
  const first = onward.find((each) => rowOf(each) !== rowOf(tile));
  return first && onward.filter((each) => rowOf(each) === rowOf(first)).sort((a, b) => distance(a) - distance(b))[0];
}
