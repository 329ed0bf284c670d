// What the index holds and what is going on. For anyone but the owner, a way to give the token.

import { get, latestOnly, post, session, signIn } from "../api.js";
import { button, byId, element, fill } from "../dom.js";
import { counted, number } from "../format.js";
import { activity, progressOf, watchActivity } from "../parts/activity.js";
import { tell, tellError } from "../parts/notice.js";
import { announce } from "../state.js";

const PAGE = 100;
const view = byId("status");
const [progress, body] = [element("div.progress"), element("div")];
const nextSignal = latestOnly();
let offset = 0;

view.append(progress, body);

export async function showStatus() {
  const signal = nextSignal();
  drawProgress();
  if (!session.is_owner) return fill(body, tokenForm());
  try {
    draw(await get("status", { offset, limit: PAGE }, signal));
  } catch (error) {
    if (!signal.aborted) fill(body, element("p.problem", { role: "alert" }, `${error.message}.`));
  }
}

function drawProgress() {
  const { task, results, pending } = activity ?? {};
  const idle = pending ? `${counted(pending, "picture")} not read yet` : `${counted(results ?? 0, "picture")} ready to search`;
  fill(progress, session.may_search && [element("h2", {}, "Status"), element("p", {}, task ? progressOf(activity) : activity && idle)]);
}

function draw({ index, skipped_count, errors, warnings }) {
  const start = (job) => () => post(job, {}).then(watchActivity, tellError);
  const signOut = () => signIn("").then(() => announce());
  const sources = index.sources.map((source) => [
    element("code", {}, [source.location, ...source.catalogues].join(" + ")),
    ...[source.indexed, source.pending, source.skipped].map(number),
  ]);
  const turn = (by) => () => {
    offset += by;
    showStatus();
  };
  fill(
    body,
    errors.map((error) => element("p.problem", {}, error)),
    warnings.map((warning) => element("p.problem.mild", {}, warning)),
    element("h3", {}, "Sources"),
    sources.length > 0
      ? table(".sources", ["Source", "Indexed", "Waiting", "Skipped"], sources)
      : element("p", {}, "None yet. To add one, run: intently add FOLDER"),
    index.snapshot_time
      ? element("p.faint", {}, `This is a read-only snapshot, taken on ${new Date(index.snapshot_time).toLocaleString()}. Make changes in the main index.`)
      : element(
          "p.actions",
          {},
          button("", { onclick: start("add"), "data-name": "refresh" }, "Look for changes"),
          button("", { onclick: start("regions"), "data-name": "regions" }, "Prepare for finding small parts"),
        ),
    skipped_count > 0 && [
      element("h3", {}, `${counted(skipped_count, "file")} skipped`),
      table("", ["File", "Reason"], index.skipped.map(({ location, reason }) => [element("code", {}, location), reason])),
      element(
        "p.actions",
        {},
        offset > 0 && button("", { onclick: turn(-PAGE), "data-name": "earlier" }, "Previous"),
        offset + PAGE < skipped_count && button("", { onclick: turn(PAGE), "data-name": "later" }, "Next"),
      ),
    ],
    index.hidden.length > 0 && [
      element("h3", {}, "Hidden"),
      table(".sources", ["Rule", "Pictures"], index.hidden.map(({ target, pictures }) => [element("code", {}, target), number(pictures)])),
    ],
    element("h3", {}, "This index"),
    element(
      "dl",
      {},
      Object.entries({ Folder: index.path, Model: index.model ?? "None yet", Version: session.version }).map(([name, value]) => [
        element("dt", {}, name),
        element("dd", {}, value),
      ]),
    ),
    element(
      "p.links",
      {},
      element("a", { href: "docs", "data-name": "docs" }, "The HTTP API"),
      button(".link", { onclick: signOut, "data-name": "out" }, "Forget the token in this browser"),
    ),
  );
}

const table = (kind, headings, rows) =>
  element(
    `table${kind}`,
    {},
    element("thead", {}, element("tr", {}, headings.map((heading) => element("th", { scope: "col" }, heading)))),
    element("tbody", {}, rows.map((cells) => element("tr", {}, cells.map((cell) => element("td", {}, cell))))),
  );

function tokenForm() {
  const field = element("input", { type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      if (!(await signIn(field.value.trim()))) return tell("That is not this server's token.");
      tell("");
      announce();
      watchActivity();
    } catch (error) {
      tellError(error);
    }
  };
  return element(
    "form.token",
    { onsubmit },
    element(session.may_search ? "h3" : "h2", {}, session.may_search ? "For the owner" : "This collection is private"),
    element("p.faint", {}, `${session.may_search ? "To see sources, paths and originals, open" : "Open"} the link that the server printed, or give its token.`),
    element("label.field", {}, element("span", {}, "Token"), field),
    element("button.primary", {}, "Sign in"),
  );
}

document.addEventListener("activity", (event) => {
  if (view.hidden) return;
  if (session.is_owner && (event.detail.hasChanged || event.detail.hasEnded)) showStatus();
  else drawProgress();
});
