// Pictures that are selected, across searches, and exporting them.

import { parameters, post, send } from "../api.js";
import { button, byId, element, fill, iconButton } from "../dom.js";
import { number } from "../format.js";
import { intent } from "../state.js";
import { tell, tellError } from "./notice.js";

const selected = new Map();

/** Products may share a picture. */
export const identity = (hit) => `${hit.id} ${hit.key ?? ""}`;

export const isSelected = (hit) => selected.has(identity(hit));

export function select(hits, isChosen) {
  for (const hit of hits.filter((each) => each.thumbnail)) {
    if (isChosen) selected.set(identity(hit), hit);
    else selected.delete(identity(hit));
  }
  const bar = byId("selection");
  bar.hidden = !selected.size;
  fill(
    bar,
    element("span", { role: "status" }, `${number(selected.size)} selected`),
    button("", { onclick: () => exportAs("csv") }, "Export list"),
    button("", { onclick: () => exportAs("zip") }, "Export zip"),
    iconButton("", "close", "Clear the selection", { onclick: clear }),
  );
  document.dispatchEvent(new Event("selection"));
}

function clear() {
  select([...selected.values()], false);
  byId("skip").click(); // the focus must not go with the bar
}

const exportAs = (format) =>
  save(post("export", { format, pictures: [...selected.values()].map(({ id, key }) => ({ id, key })) }), `pictures.${format}`);

export const exportMatches = () => save(send(`export?${parameters(intent())}`), "pictures.csv");

export async function save(request, name) {
  tell("Preparing the file…");
  try {
    const href = URL.createObjectURL(await (await request).blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    tell("");
  } catch (error) {
    tellError(error);
  }
}
