// The API, and the token that this browser keeps for it.

const TOKEN = "wfrun.token";
export const hasToken = () => localStorage.getItem(TOKEN) !== null;
export const setToken = (token) => localStorage.setItem(TOKEN, token);
export const forgetToken = () => localStorage.removeItem(TOKEN);

// An integer that a JavaScript number would round.
export class BigNumber {
  constructor(digits) {
    this.digits = digits;
  }
  toString() {
    return this.digits;
  }
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const BIG = `${crypto.getRandomValues(new Uint32Array(4)).join("")}:`;

function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) ? `"${BIG}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(BIG)
      ? new BigNumber(value.slice(BIG.length))
      : value,
  );
}

export function toJson(value, indent) {
  const marked = (_, item) => (item instanceof BigNumber ? BIG + item : item);
  return JSON.stringify(value, marked, indent).replace(new RegExp(`"${BIG}(-?\\d+)"`, "g"), "$1");
}

// `status` is 0 when no reply came.
export class ApiError extends Error {
  constructor(status, { message, hint }) {
    super(message);
    Object.assign(this, { status, hint });
  }
}

export const authorization = () => ({ Authorization: `Bearer ${localStorage.getItem(TOKEN)}` });

async function send(path, options = {}) {
  const headers = { ...authorization(), ...options.headers };
  let response, text;
  try {
    response = await fetch(path, { ...options, headers });
    text = await response.text();
  } catch {
    throw new ApiError(0, { message: "The server does not answer." });
  }
  if (response.ok) return parse(text);
  const isOurs = response.headers.get("Content-Type") === "application/json";
  const error = isOurs ? parse(text).error : { message: `A proxy answered ${response.status}.` };
  throw new ApiError(response.status, error);
}

// A server that hangs, or a network that drops all, must not leave the page stale and silent.
const PATIENCE_MS = 30e3;
export const get = (path) => send(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
export const post = (path, json, headers) =>
  send(path, {
    method: "POST",
    body: json,
    headers: { "Content-Type": "application/json", ...headers },
  });
export const runPath = (run) => `/v1/runs/${encodeURIComponent(run)}`;

export async function upload(file) {
  const path = `/v1/files?name=${encodeURIComponent(file.name)}`;
  return (await send(path, { method: "POST", body: file })).path;
}

// Reads `count` pages of /v1/NAME: {items, hasMore}.
export async function pages(name, query, count) {
  const items = [];
  let cursor = "";
  for (let page = 0; page < count && cursor !== null; page++) {
    const reply = await get(`/v1/${name}?${new URLSearchParams({ ...query, limit: 50, cursor })}`);
    items.push(...reply[name]);
    cursor = reply.next;
  }
  return { items, hasMore: cursor !== null };
}
