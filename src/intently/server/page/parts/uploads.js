// Searching by a picture that is chosen, dropped or pasted.

import { remembered, send, session } from "../api.js";
import { byId } from "../dom.js";
import { AFRESH, go, state } from "../state.js";
import { tell } from "./notice.js";

const KEPT = "intently-uploads";
const MOST_KEPT = 20;
const SIDE = 64;
const [chooser, veil] = ["file", "drop"].map(byId);
let isOwnDrag = false;

const kept = () => JSON.parse(remembered.get(KEPT) ?? "{}");

/** By id, what this page has sent, for a box to be drawn on. */
export const uploaded = new Map();

/** The server gives no upload back, so its likeness on its chip is this browser's own. */
export const miniatureOf = (id) => kept()[id];

async function keepMiniature(id, file) {
  const bitmap = await createImageBitmap(file).catch(() => null); // not every format that the server reads
  if (!bitmap) return;
  uploaded.set(id, { preview: URL.createObjectURL(file), width: bitmap.width, height: bitmap.height });
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const side = Math.min(bitmap.width, bitmap.height);
  const [x, y] = [(bitmap.width - side) / 2, (bitmap.height - side) / 2];
  canvas.getContext("2d").drawImage(bitmap, x, y, side, side, 0, 0, SIDE, SIDE);
  const latest = Object.entries({ ...kept(), [id]: canvas.toDataURL("image/webp") }).slice(-MOST_KEPT);
  remembered.set(KEPT, JSON.stringify(Object.fromEntries(latest)));
}

async function searchBy(files) {
  if (!files.length || !session.may_search) return;
  tell("Looking at your picture…");
  const ids = [];
  let failure = "";
  for (const file of files) {
    try {
      const { id } = await (await send("uploads", { method: "POST", body: file })).json();
      await keepMiniature(id, file);
      ids.push(id);
    } catch (error) {
      failure = `Cannot search by ${file.name}. ${error.message}.`;
    }
  }
  tell(failure);
  if (!ids.length) return;
  const q = byId("words").value.trim();
  const view = state.view === "compare" ? "compare" : "";
  go({ ...AFRESH, q, like: [...new Set(ids)], box: "", sort: "", view });
}

const holdsFiles = (event) => !isOwnDrag && event.dataTransfer.types.includes("Files");

byId("choose").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => searchBy([...chooser.files]).finally(() => (chooser.value = "")));
document.addEventListener("paste", (event) => {
  if (!event.clipboardData.files.length) return;
  event.preventDefault();
  searchBy([...event.clipboardData.files]);
});
document.addEventListener("dragstart", () => (isOwnDrag = true));
document.addEventListener("dragend", () => (isOwnDrag = false));
document.addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  veil.hidden = false;
});
veil.addEventListener("dragleave", () => (veil.hidden = true));
document.addEventListener("drop", (event) => {
  veil.hidden = true;
  if (!holdsFiles(event)) return;
  event.preventDefault();
  searchBy([...event.dataTransfer.files]);
});
