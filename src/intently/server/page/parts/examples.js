// How an example looks, whether it is in the index or was uploaded.

import { get } from "../api.js";
import { drawing, element, icon } from "../dom.js";
import { miniatureOf, uploaded } from "./uploads.js";

const UPLOAD_ID_CHARS = 64;
const known = new Map();

const isUpload = (id) => id.length === UPLOAD_ID_CHARS;

/** The server gives no upload back, so only the page that sent one can show it whole. */
export const canShow = (id) => Boolean(id) && (!isUpload(id) || uploaded.has(id));

/** Its `preview`, `width` and `height`, or null. */
export async function exampleOf(id) {
  if (isUpload(id)) return uploaded.get(id) ?? null;
  if (!known.has(id)) known.set(id, get(`pictures/${encodeURIComponent(id)}`).then(({ hit }) => hit, () => void known.delete(id)));
  return (await known.get(id)) ?? null;
}

export function miniature(id) {
  const src = isUpload(id) ? miniatureOf(id) : `api/v1/pictures/${encodeURIComponent(id)}/thumbnail`;
  const onerror = (event) => event.target.replaceWith(icon("picture"));
  return src ? element("img", { src, alt: "", onerror }) : icon("picture");
}

/** The miniature, until the boxed part can take its place. */
export function boxedMiniature(id, [x0, y0, x1, y1]) {
  const holder = element("span.crop", {}, miniature(id));
  exampleOf(id).then((example) => {
    if (!example || !(x1 > x0 && y1 > y0)) return;
    const { preview: href, width, height } = example;
    const frame = { viewBox: `${x0} ${y0} ${x1 - x0} ${y1 - y0}`, preserveAspectRatio: "xMidYMid slice", "aria-hidden": "true" };
    holder.replaceChildren(drawing("svg", frame, drawing("image", { href, width, height })));
  });
  return holder;
}
