// Teaching one concept: its questions, and its best pictures, which change with each answer.

import { get, latestOnly, post } from "../api.js";
import { button, element, fill } from "../dom.js";
import { counted } from "../format.js";
import { AFRESH, linkTo } from "../state.js";
import { answerOf, card, hint } from "./cards.js";
import { tell } from "./notice.js";

const BEST = 12;

export class Lesson {
  #asked = [];
  #best = null;
  #answers = {};
  #done = []; // each answer, with what it replaced
  #saving = Promise.resolve();
  #nextSignal = latestOnly();
  #questions = element("div.asking", { role: "group", "aria-label": "Questions" });
  #found = element("div", { role: "group", "aria-label": "Its best pictures" });
  node = element("div", {}, this.#questions, this.#found);

  /** `onchange` gets the concept's summary after each answer. */
  constructor(name, onchange) {
    Object.assign(this, { name, onchange });
    fill(this.#questions, element("p.faint", {}, "Choosing what to ask…"));
  }

  async refresh() {
    const [{ name }, signal] = [this, this.#nextSignal()];
    try {
      if (!this.#asked.length) this.#asked = await get("concepts/questions", { name }, signal);
      this.#drawQuestions();
      const best = get("search", { concept: name, limit: BEST, log: false }, signal);
      [this.#best, this.#answers] = await Promise.all([best, get("concepts/answers", { name }, signal)]);
      this.#drawBest();
    } catch (error) {
      if (!signal.aborted) fill(this.#best ? this.#found : this.#questions, element("p.problem", { role: "alert" }, `${error.message}.`));
    }
  }

  onKey(event) {
    const given = answerOf(event);
    if (given === "undo") this.#undo();
    else if (given && this.#asked.length > 0) this.#answer(this.#asked[0], given);
  }

  #given = (hit) => ({ true: "yes", false: "no" })[this.#answers[hit.id]] ?? "forget";

  /** The same answer again takes it back. */
  #answer = (hit, given) => {
    const before = this.#given(hit);
    this.#done.push({ hit, before, wasAsked: this.#asked.some(({ id }) => id === hit.id) });
    this.#asked = this.#asked.filter(({ id }) => id !== hit.id);
    this.#save(hit, given === before ? "forget" : given);
  };

  #undo = () => {
    if (!this.#done.length) return;
    const { hit, before, wasAsked } = this.#done.pop();
    if (wasAsked) this.#asked = [hit, ...this.#asked.filter(({ id }) => id !== hit.id)];
    this.#save(hit, before);
  };

  /** The page moves on at once. Answers are sent in their order, and only the last is waited for. */
  async #save(hit, given) {
    const signal = this.#nextSignal();
    this.#answers[hit.id] = { yes: true, no: false }[given];
    this.#drawQuestions(true);
    this.#drawBest();
    const send = async () => this.onchange(await (await post("concepts/answers", { name: this.name, [given]: [hit.id] })).json());
    await (this.#saving = this.#saving.then(send).catch((error) => tell(`That answer was not kept. ${error.message}.`)));
    if (!signal.aborted) this.refresh();
  }

  #drawQuestions(isWaiting = false) {
    const [asked, hadFocus] = [this.#asked, this.#questions.contains(document.activeElement)];
    const others = () => asked.forEach((hit) => this.#answer(hit, "skip"));
    fill(
      this.#questions,
      element(
        "div.heading",
        {},
        element("h3", {}, `Is this “${this.name}”?`),
        hint(["Y", "yes"], ["N", "no"], ["S", "skip"], ["U", "undo"]),
        button(".link", { "data-name": "others", onclick: others }, "Ask about others"),
        button(".link", { "data-name": "undo", onclick: this.#undo, "aria-disabled": String(!this.#done.length) }, "Undo"),
      ),
      element("ul.cards.asked", {}, asked.map((hit, at) => card(hit, at, this.#answer))),
      !asked.length && !isWaiting && element("p.faint", {}, "There is nothing left to ask about."),
    );
    if (hadFocus && !this.#questions.contains(document.activeElement)) this.#questions.querySelector(".yes, .link").focus({ preventScroll: true });
  }

  #drawBest() {
    if (!this.#best) return;
    const href = linkTo({ ...AFRESH, q: "", where: [], view: "", taught: "", concept: this.name });
    fill(
      this.#found,
      element("div.heading", {}, element("h3", {}, "Its best pictures"), element("a", { href, "data-go": true, "data-name": "all" }, `See ${counted(this.#best.matches, "match", "matches")}`)),
      this.#best.notes.map((note) => element("p.faint", {}, `Note: ${note}.`)),
      element("ul.cards.small", {}, this.#best.hits.filter((hit) => hit.thumbnail).map((hit, at) => card(hit, at, this.#answer, this.#given(hit)))),
    );
  }
}
