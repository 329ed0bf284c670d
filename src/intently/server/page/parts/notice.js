// A passing message.

import { byId } from "../dom.js";

const SECONDS = 8;
let timer;

export function tell(message) {
  const notice = byId("notice");
  notice.textContent = message;
  notice.hidden = !message;
  clearTimeout(timer);
  timer = setTimeout(() => (notice.hidden = true), SECONDS * 1000);
}

export const tellError = (error) => tell(`${error.message}.`);
