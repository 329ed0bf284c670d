// The owner's controls over the click log.

import { post, send, session, signIn } from "../api.js";
import { button, choice, element } from "../dom.js";
import { counted } from "../format.js";
import { announce } from "../state.js";
import { isConfirmed } from "./confirm.js";
import { tellError } from "./notice.js";
import { save } from "./selection.js";

const RETENTIONS = [30, 90, 180, 365, 730, 1825];

const exporter = (label) => button("", { onclick: () => save(send("log/export"), "clicks.jsonl"), "data-name": "export" }, label);

const ofSnapshot = () => [
  element("h3", {}, "This server's log"),
  element("p.faint", {}, "These figures and the log's settings are the snapshot's. This server's own visits count once the main index has learned from them."),
  element("p.actions", {}, exporter("Export its visits")),
];

export function logControls({ is_on, retention_days, server_logs }) {
  if (session.is_read_only) return ofSnapshot();
  const retain = async (days) => {
    const question = `Delete all searches that are older than ${counted(+days, "day")}?`;
    if (+days > retention_days || (await isConfirmed(question))) await change("log", { retention_days: +days });
    else announce();
  };
  const forgetAll = async () => (await isConfirmed("Delete every search and click?")) && change("log/forget-all", {});
  const onchange = (event) => change("log", { is_on: event.target.checked });
  const periods = [...new Set([...RETENTIONS, retention_days])].sort((a, b) => a - b).map((days) => [days, counted(days, "day")]);
  return [
    element("h3", {}, "Privacy"),
    element("p.faint", {}, "The log lies in the index's folder, and holds no IP addresses.", !server_logs && " This server was started with --no-log, and adds nothing to it."),
    element(
      "div.controls",
      {},
      element("label", {}, element("input", { type: "checkbox", checked: is_on, "data-name": "on", onchange }), "Log searches and clicks"),
      element("label", {}, "Keep them for", choice({ "data-name": "retention" }, periods, retention_days, retain)),
    ),
    element(
      "p.actions",
      {},
      exporter("Export as UBI"),
      button(".danger", { onclick: forgetAll, "data-name": "forget" }, "Forget everything"),
    ),
  ];
}

async function change(path, body) {
  await post(path, body).then(() => signIn(), tellError);
  announce();
}
