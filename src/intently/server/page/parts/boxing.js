// Drawing a box on a picture, by pointer or by keys, to find what is in it elsewhere.

import { byId, drawing, element, fill } from "../dom.js";
import { AFRESH, boxOf, go, state, subscribe } from "../state.js";
import { edges, overlay, staged } from "./outline.js";

const [dialog, stage, told, find] = ["boxing", "box-stage", "box-told", "box-find"].map(byId);
const ZOOM = 8; // so that a small picture is large enough to draw on
const [REACH, LEAST_DRAG] = [20, 6]; // pixels of the screen
const STEPS = 40; // of an arrow key, across the picture
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let id, picture, sheet, box, drag;

/** `example` has a `preview`, a `width` and a `height`. */
export function drawBox(exampleId, example) {
  [id, picture, sheet] = [exampleId, example, overlay(example, "meet")];
  const image = element("img", { src: example.preview, alt: "", draggable: "false" });
  fill(stage, [image, sheet].map((node) => staged(node, example, ZOOM)));
  show(state.like[0] === id ? boxOf(state.box) : null);
  dialog.showModal();
  stage.focus();
}

const within = (value, least, most) => Math.round(Math.min(Math.max(value, least), most));

const cornersOf = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

function show(sides) {
  box = sides;
  find.disabled = !box;
  told.textContent = box ? `${box[2] - box[0]} × ${box[3] - box[1]} pixels, from ${box[0]}, ${box[1]}` : "";
  if (!box) return fill(sheet);
  const [whole, corners] = [cornersOf([0, 0, picture.width, picture.height]), cornersOf(box)];
  fill(
    sheet,
    drawing("path", { class: "shade", d: `M${whole.join(" ")}zM${corners.join(" ")}z` }),
    edges(corners),
    drawing("path", { class: "handles", d: corners.map((corner) => `M${corner}h0`).join("") }),
  );
}

function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(sheet.getScreenCTM().inverse());
  return [within(x, 0, picture.width), within(y, 0, picture.height)];
}

const apart = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY) * sheet.getScreenCTM().a;

// A drag from a corner moves that corner. From anywhere else, it draws anew.
stage.addEventListener("pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  const [start, corners] = [pointOf(event), box ? cornersOf(box) : []];
  const held = corners.findIndex((corner) => apart(corner, start) < REACH);
  drag = { anchor: held < 0 ? start : corners[(held + 2) % 4] };
  stage.setPointerCapture(event.pointerId);
});
stage.addEventListener("pointermove", (event) => {
  if (!drag || !event.isPrimary) return;
  const [[x0, y0], [x1, y1]] = [drag.anchor, pointOf(event)];
  if (x0 === x1 || y0 === y1 || apart([x0, y0], [x1, y1]) < LEAST_DRAG) return;
  show([Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)]);
});
stage.addEventListener("lostpointercapture", () => (drag = null));

stage.addEventListener("keydown", (event) => {
  const { width, height } = picture;
  if (event.key === "Enter") find.click();
  else if (!Object.hasOwn(ARROWS, event.key)) return;
  else if (!box) show([width / 4, height / 4, (3 * width) / 4, (3 * height) / 4].map(Math.round));
  else {
    const step = Math.ceil(Math.max(width, height) / STEPS);
    const [[x0, y0, x1, y1], [across, down]] = [box, ARROWS[event.key].map((sign) => sign * step)];
    const [x, y] = [within(across, -x0, width - x1), within(down, -y0, height - y1)];
    const resized = [x0, y0, within(x1 + across, x0 + step, width), within(y1 + down, y0 + step, height)];
    show(event.shiftKey ? resized : [x0 + x, y0 + y, x1 + x, y1 + y]);
  }
  event.preventDefault();
});

// The object is looked for everywhere, and not among the matches of the words that led to its picture.
find.addEventListener("click", () => {
  const afresh = state.like[0] !== id && { ...AFRESH, q: "", like: [id] };
  go({ ...afresh, box: box.join(","), sort: "" });
});
subscribe(() => dialog.close());
