// What a searcher is told of the log, and a way to be forgotten.

import { session } from "../api.js";
import { byId } from "../dom.js";
import { forgetMe, hasClient } from "./visits.js";

const [dialog, forget, outcome] = ["privacy", "forget-me", "forgotten"].map(byId);

export function showPrivacy() {
  byId("logged").hidden = !session.is_logged && !hasClient();
  byId("show-privacy").textContent = session.is_logged ? "Searches and clicks are logged" : "Your searches are not being logged";
}

byId("show-privacy").addEventListener("click", () => {
  outcome.textContent = "";
  dialog.showModal();
});

forget.addEventListener("click", async () => {
  try {
    const visits = await forgetMe();
    if (session.is_read_only) outcome.textContent = "Your latest searches here have been deleted. The rest go when the collection is next updated.";
    else outcome.textContent = visits ? "Your searches and clicks have been deleted." : "The log holds none of yours.";
  } catch (error) {
    outcome.textContent = `${error.message}.`;
  }
});
