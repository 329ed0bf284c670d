// Shapes over a picture, in the picture's own pixels.

import { drawing } from "../dom.js";

const MOST_ZOOM = 2;

/** `fit` is "slice" over a picture that covers its frame, and "meet" over one that is shown whole. */
export const overlay = ({ width, height }, fit, ...shapes) =>
  drawing("svg", { class: "outline", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: `xMidYMid ${fit}`, "aria-hidden": "true" }, shapes);

/** A light line on a dark one, so that it shows on any picture. */
export const edges = (corners) => ["under", "over"].map((name) => drawing("polygon", { class: name, points: corners.join(" ") }));

/** Where the boxed object was found, if it was. */
export const outlineOf = (hit, fit) => hit.region && overlay(hit, fit, edges(hit.region));

/** For a stage, on which a picture and what lies over it must be fitted alike. */
export function staged(node, { width, height }, zoom = MOST_ZOOM) {
  if (node) Object.assign(node.style, { width: `${zoom * width}px`, height: `${zoom * height}px` });
  return node;
}
