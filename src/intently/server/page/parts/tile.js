// One result in a grid.

import { button, element, icon, iconButton, isPlain } from "../dom.js";
import { counted, titleOf } from "../format.js";
import { following, go, isAmong, linkTo, shortId, state, steer } from "../state.js";
import { outlineOf } from "./outline.js";
import { isSelected } from "./selection.js";

const NARROWEST = 0.5;
const WIDEST = 3;

export const detailsOf = (hit) => ({ picture: shortId(hit), key: hit.key ?? "" });

export class Tile {
  constructor(hit, onselect) {
    this.hit = hit;
    this.shape = hit.width ? Math.min(Math.max(hit.width / hit.height, NARROWEST), WIDEST) : 4 / 3;
    this.caption = element("span.caption", { "aria-hidden": "true" }, hit.caption);
    this.badge = element("span.badge", { hidden: true });
    this.link = hit.thumbnail ? this.#picture() : this.#placeholder();
    this.buttons = hit.thumbnail ? this.#buttons(onselect) : {};
    const frame = element("div.frame", {}, this.link, this.badge, Object.values(this.buttons));
    this.node = element("li.tile", {}, frame, this.caption);
    this.setCurrent(false);
  }

  /** Bring it up to date with the URL and the selection. */
  refresh(rank, copies) {
    const { hit, buttons } = this;
    this.setBadge(copies > 0 && [icon("stack"), `${copies + 1}`], `and ${counted(copies, "near-copy", "near-copies")}`);
    if (!hit.thumbnail) return;
    this.link.querySelector(".outline")?.remove();
    if (hit.region) this.link.append(outlineOf(hit, "slice"));
    this.link.href = linkTo(detailsOf(hit));
    this.link.firstChild.alt = titleOf(hit) || (state.q ? `Result ${rank} for ${state.q}` : `Picture ${rank}`);
    buttons.more.setAttribute("aria-pressed", isAmong(hit, state.like));
    buttons.less.setAttribute("aria-pressed", isAmong(hit, state.unlike));
    buttons.select.setAttribute("aria-pressed", isSelected(hit));
  }

  setBadge(content, title) {
    this.badge.hidden = !content;
    this.badge.title = title;
    this.badge.replaceChildren(...[content || []].flat());
  }

  /** Only one tile of a grid is in the order of tabs. Arrow keys lead to the others. */
  setCurrent(isCurrent) {
    for (const each of [this.link, ...Object.values(this.buttons)]) each.tabIndex = isCurrent ? 0 : -1;
  }

  #picture() {
    const onclick = (event) => {
      if (!isPlain(event)) return;
      event.preventDefault();
      go(detailsOf(this.hit), { marks: { isOpened: true } });
    };
    const onload = (event) => event.target.classList.add("loaded");
    const image = element("img", { loading: "lazy", fetchpriority: "low", decoding: "async", onload, onerror: onload, src: this.hit.thumbnail });
    const link = element("a", following(() => this.hit), image);
    link.addEventListener("click", onclick);
    return link;
  }

  #placeholder() {
    return element("a.unread", {}, icon("picture"), element("span", {}, titleOf(this.hit)), element("small", {}, "Not read yet"));
  }

  #buttons(onselect) {
    const more = { "aria-label": "More like this", onclick: () => steer("like", this.hit) };
    return {
      more: button(".more", more, icon("more"), element("span", {}, "More like this")),
      less: iconButton(".less", "less", "Less like this", { onclick: () => steer("unlike", this.hit) }),
      select: iconButton(".select", "tick", "Select", { onclick: (event) => onselect(this, event.shiftKey) }),
    };
  }
}
