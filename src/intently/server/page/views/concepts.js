// The owner's concepts: naming, teaching, and keeping them.

import { get, latestOnly, parameters, post, send } from "../api.js";
import { button, byId, element, fill } from "../dom.js";
import { counted, number } from "../format.js";
import { isConfirmed } from "../parts/confirm.js";
import { Lesson } from "../parts/lesson.js";
import { linksOf } from "../parts/links.js";
import { tell, tellError } from "../parts/notice.js";
import { forgetConcepts, isTaught } from "../parts/picker.js";
import { save } from "../parts/selection.js";
import { announce, go, linkTo, state } from "../state.js";

const view = byId("concepts");
const [list, own, tally] = [element("div"), element("div.taught"), element("p.faint", { role: "status" })];
const nextSignal = latestOnly();
let concepts = [];
let lesson;

view.append(element("div.shelf", {}, element("h2", {}, "Concepts"), naming(), list, keeping()), own);

export async function showConcepts() {
  const signal = nextSignal();
  forgetConcepts();
  try {
    concepts = await get("concepts", {}, signal);
  } catch (error) {
    return signal.aborted || fill(own, element("p.problem", { role: "alert" }, `${error.message}.`));
  }
  const chosen = concepts.find(({ name }) => name.toLowerCase() === state.taught.toLowerCase());
  view.classList.toggle("chosen", Boolean(chosen));
  lesson = chosen && new Lesson(chosen.name, update);
  drawList();
  if (!chosen) return fill(own, element("p.empty", {}, "Name something that you want to find, and answer yes or no on a few pictures. It then ranks, filters and labels the whole collection."));
  const title = element("h2", { tabindex: -1 }, chosen.name);
  const back = element("a.back", { href: linkTo({ taught: "" }), "data-go": true }, "All concepts");
  fill(own, back, title, tally, lesson.node, linksOf(chosen.name), describing(chosen), actions(chosen));
  title.focus({ preventScroll: true }); // so that keys answer, and do not type
  update(chosen);
  lesson.refresh();
}

const answersOf = ({ yes, no }) => `${number(yes)} yes, ${number(no)} no`;

function update(summary) {
  concepts = concepts.map((each) => (each.name === summary.name ? summary : each));
  if (summary.name === lesson?.name) fill(tally, summary.yes + summary.no ? answersOf(summary) : "No answers yet, so it goes by its description.");
  drawList();
}

function drawList() {
  const link = (each) => {
    const attributes = { href: linkTo({ taught: each.name }), "data-go": true, "data-name": each.name, "aria-current": each.name === lesson?.name && "true" };
    return element("li", {}, element("a", attributes, element("span.name", {}, each.name), " ", each.yes + each.no > 0 && element("span.size", {}, answersOf(each))));
  };
  const [starters, taught] = [false, true].map((wanted) => concepts.filter((each) => isTaught(each) === wanted));
  const open = list.querySelector("details")?.open;
  fill(
    list,
    taught.length > 0 && element("ul", { "aria-label": "Taught" }, taught.map(link)),
    starters.length > 0 && element("details", { open }, element("summary", {}, `${number(starters.length)} ready-made`), element("ul", {}, starters.map(link))),
  );
}

function naming() {
  const field = element("input", { required: true, maxlength: 60, "aria-label": "A new concept's name", placeholder: "a new concept", autocapitalize: "off" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const known = concepts.find(({ name }) => name.toLowerCase() === field.value.trim().toLowerCase());
      go({ taught: (known ?? (await (await post("concepts", { name: field.value })).json())).name });
      field.value = "";
    } catch (error) {
      tellError(error);
    }
  };
  return element("form.field.inline", { onsubmit }, field, element("button.primary", {}, "Teach"));
}

function describing({ name, prompt }) {
  const field = element("input", { value: prompt, "aria-label": "Its description" });
  const onsubmit = (event) => {
    event.preventDefault();
    post("concepts", { name, prompt: field.value }).then(() => announce(), tellError);
  };
  return [element("h3", {}, "Description, from which it starts"), element("form.field.inline.wide", { onsubmit }, field, element("button", {}, "Save"))];
}

function actions({ name }) {
  const download = (path) => () => save(send(`concepts/${path}?${parameters({ name })}`), `${path === "export" ? "concepts" : path}.csv`);
  const remove = async () => {
    if (await isConfirmed(`Delete “${name}” and its answers?`)) post("concepts/remove", { name }).then(() => go({ taught: "", concept: "" }), tellError);
  };
  return element(
    "p.actions",
    {},
    button("", { onclick: download("export") }, "Export its answers"),
    button("", { onclick: download("chances") }, "Label every picture"),
    button(".danger", { onclick: remove }, "Delete"),
  );
}

function keeping() {
  const onchange = async () => {
    const [file] = chooser.files;
    try {
      const format = file.name.split(".").at(-1).toLowerCase();
      const report = await (await send(`concepts/import?${parameters({ format })}`, { method: "POST", body: file })).json();
      tell(told(report));
      announce();
    } catch (error) {
      tell(`Cannot import ${file.name}. ${error.message}.`);
    }
    chooser.value = "";
  };
  const chooser = element("input", { type: "file", accept: ".csv,.tsv,.jsonl,.xlsx", hidden: true, onchange });
  return element(
    "p.links",
    {},
    button(".link", { onclick: () => chooser.click() }, "Import"),
    button(".link", { onclick: () => save(send("concepts/export"), "concepts.csv") }, "Export all"),
    chooser,
  );
}

function told({ answers, waiting, skipped }) {
  const later = waiting > 0 ? ` ${number(waiting)} will count once their pictures are added.` : "";
  const first = skipped.length > 0 ? ` ${counted(skipped.length, "row")} skipped, the first because: ${skipped[0].reason}.` : "";
  return `Imported ${counted(answers, "answer")}.${later}${first}`;
}

document.addEventListener("keydown", (event) => view.hidden || lesson?.onKey(event));
