// Asking before something is deleted.

import { byId } from "../dom.js";

export function isConfirmed(question) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = question;
  dialog.showModal();
  // "close" comes late, and may still be that of the question before.
  return new Promise((resolve) => (dialog.onsubmit = dialog.oncancel = (event) => resolve(event.submitter?.value === "yes")));
}
