// Requests to the service's public routes.

const KEY = "topictide.key";

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => sessionStorage.setItem(KEY, key);

/** An array repeats its parameter. Null and empty values are left out. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return query && `?${query}`;
}

async function request(method, path, parameters, body) {
  const headers = hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {};
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`v1/streams${path}${queryString(parameters)}`, { method, headers, body }).catch(() => {
    throw new Problem(0, "The service does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  const isProblem = response.headers.get("Content-Type")?.includes("problem+json");
  throw new Problem(response.status, isProblem ? (await response.json()).detail : `Error ${response.status}.`);
}

/** Paths are relative to /v1/streams. */
export async function send(method, path, body, parameters = {}) {
  const text = await (await request(method, path, parameters, body)).text();
  return text ? JSON.parse(text) : null;
}

export const get = (path, parameters) => send("GET", path, null, parameters);

export async function listStreams() {
  const streams = [];
  let cursor = null;
  do {
    const page = await get("", { limit: 1000, cursor });
    streams.push(...page.streams);
    cursor = page.next;
  } while (cursor);
  return streams;
}

/** A plain link could not carry the key. */
export async function download(path, parameters, name) {
  const href = URL.createObjectURL(await (await request("GET", path, parameters)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
