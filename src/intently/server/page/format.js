// Numbers, times and names as people read them.

export const number = (value) => value.toLocaleString("en");

export const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** An estimate is cut to two digits, so that it does not pass for a count. */
const rounded = (value, isEstimate) => (isEstimate ? Number(value.toPrecision(2)) : value);

export const amount = (value, isEstimate) => (isEstimate ? "~" : "") + number(rounded(value, isEstimate));

export const matchesIn = ({ matches, is_estimate }) =>
  (is_estimate ? "About " : "") + counted(rounded(matches, is_estimate), "match", "matches");

export const percent = (share) => `${Math.round(100 * share)}%`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const lastPart = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

export const titleOf = (hit) => hit.caption || hit.key || (hit.location && lastPart(hit.location)) || "";

export const isWebLink = (link) => /^https?:\/\//i.test(link ?? "");

export function timeLeft(seconds) {
  if (seconds == null) return "";
  if (seconds < 55) return `${Math.max(5, Math.ceil(seconds / 5) * 5)} s left`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min left` : `${(seconds / 3600).toFixed(1)} h left`;
}

/** A day, or two joined by a slash. Whole years are named as years. */
export function period(date) {
  const [first, last] = date.split("/");
  if (!last) return first;
  const ends = first.endsWith("-01-01") && last.endsWith("-12-31") ? [first.slice(0, 4), last.slice(0, 4)] : [first, last];
  return [...new Set(ends)].join(" to ");
}
