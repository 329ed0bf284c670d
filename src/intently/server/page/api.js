// Calling the server. Every address is relative, so that the page works under any sub-path.

const TOKEN = `intently-token:${location.pathname}`;

export const RETRY_PAUSE = 2000;

export const session = { may_search: false, is_owner: false, is_read_only: false, is_logged: false, counts: [] };

/** A browser that forbids storage still works, until the page is reloaded. */
export const remembered = {
  values: new Map(),
  get(name) {
    try {
      return this.values.get(name) ?? localStorage.getItem(name);
    } catch {
      return null;
    }
  },
  set(name, value) {
    this.values.set(name, value);
    try {
      localStorage.setItem(name, value);
    } catch {}
  },
};

export class Refusal extends Error {
  constructor(message, status) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.status = status;
    this.isPassing = [0, 429, 503].includes(status);
  }
}

export function parameters(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
}

export async function send(path, options = {}) {
  const token = remembered.get(TOKEN);
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/v1/${path}`, { ...options, headers }).catch((error) => {
    throw options.signal?.aborted ? error : new Refusal("the server cannot be reached", 0);
  });
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({}));
  throw new Refusal(message ?? `the server answered ${response.status}`, response.status);
}

export const get = async (path, values = {}, signal) => (await send(`${path}?${parameters(values)}`, { signal })).json();

export const post = (path, body, options) =>
  send(path, { ...options, method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** Ask the server what we may do: with this token, or else with the one that was last accepted. */
export async function signIn(token) {
  const earlier = remembered.get(TOKEN) ?? "";
  if (token != null) remembered.set(TOKEN, /^[!-~]*$/.test(token) ? token : "?");
  Object.assign(session, await get("session"));
  if (token && !session.is_owner) {
    await signIn(earlier === token ? "" : earlier); // a stale link must not sign its owner out
    return false;
  }
  return session.is_owner;
}

/** Each call cancels what the one before it began. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
