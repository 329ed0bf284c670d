// Telling the server's log which results were seen, and what was done with them. No failure here is shown.

import { get, post, remembered, session } from "../api.js";
import { identity } from "./selection.js";

const CLIENT = `intently-client:${location.pathname}`;
const VISITS = `intently-visits:${location.pathname}`;
const MOST_KEPT = 50;
const FRESH = 30 * 60_000; // after so many milliseconds, coming back is a new search

/** A random UUID. `crypto.randomUUID` is missing on plain HTTP. */
function randomId() {
  const digits = [...crypto.getRandomValues(new Uint8Array(32))].map((byte) => (byte % 16).toString(16));
  return Object.assign(digits, { 12: "4", 16: "8" }).join("");
}

function client() {
  if (!remembered.get(CLIENT)) remembered.set(CLIENT, randomId());
  return remembered.get(CLIENT);
}

/** This tab's latest visits, so that Back and reload make no new ones. */
const kept = (() => {
  try {
    return new Map(JSON.parse(sessionStorage.getItem(VISITS)));
  } catch {
    return new Map();
  }
})();

function keep() {
  try {
    sessionStorage.setItem(VISITS, JSON.stringify([...kept].slice(-MOST_KEPT)));
  } catch {}
}

/**
 * One search. Its results are fetched unlogged, since some are fetched ahead and their rows are not known yet.
 * A page is logged once it comes into view, by asking for it again.
 */
export class Visit {
  hits = [];
  #asking = new Map();

  constructor(asked, { isContinued, pageSize, columns }) {
    const name = JSON.stringify(asked);
    const earlier = isContinued && kept.get(name);
    this.record = earlier && Date.now() - earlier.time < FRESH ? earlier : { time: Date.now(), ids: {} };
    kept.delete(name);
    kept.set(name, this.record);
    Object.assign(this, { asked, pageSize, columns });
  }

  async fetch(page, signal) {
    const results = await get("search", { ...this.asked, ...page, after: this.record.first, log: false }, signal);
    this.record.first ??= results.query_id;
    this.hits.push(...results.hits);
    return results;
  }

  /** The id of the page that has this hit, or else of the first. */
  see(hit) {
    const page = Math.floor(Math.max(this.#rank(hit), 0) / this.pageSize);
    if (!this.#asking.has(page)) this.#asking.set(page, this.#log(page).catch(() => void this.#asking.delete(page)));
    return this.#asking.get(page);
  }

  async act(action_name, hit, isCover = false) {
    const rank = this.#rank(hit);
    const query_id = (rank >= 0 || isCover) && (await this.see(hit));
    if (!query_id) return;
    const event_attributes = { object: { object_id: hit.key || hit.id }, ...(rank >= 0 && { position: { ordinal: rank + 1 } }) };
    await post("events", { action_name, query_id, event_attributes }, { keepalive: true }).catch(() => {});
  }

  #rank = (hit) => this.hits.findIndex((each) => hit && identity(each) === identity(hit));

  async #log(page) {
    const { asked, record, pageSize } = this;
    if (!session.is_logged || record.isForgotten || !(asked.q || asked.like.length)) return null;
    if (!record.ids[page]) {
      const seen = { offset: page * pageSize, limit: pageSize, columns: this.columns(), client_id: client() };
      record.ids[page] = (await get("search", { ...asked, ...seen, after: record.first })).query_id;
      keep();
    }
    return record.ids[page];
  }
}

export const hasClient = () => Boolean(remembered.get(CLIENT));

/** Later searches get a new id. Returns how many visits were deleted. */
export async function forgetMe() {
  const { visits } = await (await post("log/forget", { client_id: client() })).json();
  remembered.set(CLIENT, "");
  for (const record of kept.values()) record.isForgotten = true;
  keep();
  return visits;
}
