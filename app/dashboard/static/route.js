// Addresses: #/streams/NAME/VIEW/ID?parameters, #/add and #/key.

import { queryString } from "./api.js";

export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [, section, stream, view = "overview", id] = path.split("/");
  return { path, section, stream, view, id, parameters: new URLSearchParams(query.join("?")) };
}

export function streamAddress(stream, view = "overview", parameters = {}) {
  return `#/streams/${stream}/${view}${queryString(parameters)}`;
}

export function go(address) {
  if (address === location.hash) redraw();
  else location.hash = address;
}

/** Draws the current view afresh, as after a change to what it shows. */
export function redraw() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
