// The keywords that choose a concept.

import { get, post } from "../api.js";
import { element, fill, iconButton } from "../dom.js";
import { tellError } from "./notice.js";

export function linksOf(name) {
  const list = element("ul.weights", { "aria-label": "Keywords" });
  const field = element("input", { required: true, "aria-label": "A keyword", placeholder: "a keyword", autocapitalize: "off" });
  const set = (keyword, weight) => post("concepts/links", { name, keyword, weight }).then((answer) => answer.json()).then(draw, tellError);
  const row = ({ keyword, weight }) => {
    const onchange = ({ target }) => target.reportValidity() && set(keyword, target.valueAsNumber);
    const range = { type: "number", min: 0, max: 1, step: "any", required: true, value: weight };
    return element(
      "li.field",
      {},
      element("span.name", {}, keyword),
      element("input", { ...range, "aria-label": `Weight of ${keyword}`, "data-name": keyword, onchange }),
      iconButton("", "close", `Unlink ${keyword}`, { onclick: () => set(keyword, 0).then(() => field.focus()) }),
    );
  };
  const draw = (links) => fill(list, links.filter(({ concept }) => concept === name).map(row));
  const onsubmit = (event) => {
    event.preventDefault();
    set(field.value, 1);
    field.value = "";
  };
  get("concepts/links").then(draw, tellError);
  return [
    element("h3", {}, "Keywords that choose it"),
    element("p.faint", {}, "A search with these words is ordered by this concept. The heaviest link wins, and searchers' own choices adjust the weights."),
    list,
    element("form.field.inline", { onsubmit }, field, element("button", {}, "Link")),
  ];
}
