// A card that loads its own data, shows loading, empty and error states, and follows the stream as it changes.

import { h, iconButton, refill } from "../dom.js";
import { action, attempt } from "./controls.js";

const IN_USE_MS = 4000;

export const message = (text, ...more) => h("div.message", h("p", text), more);

export function failure(error, retry) {
  return h("div.message.failed", { role: "alert" }, h("p", error.message), action("Try again", retry));
}

let lastTouched = -Infinity;
for (const type of ["pointermove", "pointerdown", "keydown"]) {
  addEventListener(type, () => (lastTouched = performance.now()), { passive: true });
}

/** Content must not move under someone who is pointing at it, copying it or has paged through it. */
function isInUse(body) {
  const selection = getSelection();
  if (body.querySelector("[data-hold]") || (!selection.isCollapsed && body.contains(selection.anchorNode))) return true;
  return performance.now() - lastTouched < IN_USE_MS && body.matches(":hover, :has(:focus-visible)");
}

/**
 * Content that `draw` makes from what `load` gives. It is loaded again whenever the stream has changed, or all
 * the time if it `polls`: fits and deliveries move on without a new revision.
 */
export function live(scope, { load, draw, polls = false }) {
  const body = h("div.body", { "aria-busy": "true" }, h("div.placeholder"));
  let drawn = null;
  let revision = null;

  async function refresh() {
    const asked = scope.stream.revision;
    try {
      const data = await load();
      const text = JSON.stringify(data);
      if (text !== drawn) refill(body, draw(data));
      [drawn, revision] = [text, asked];
    } catch (error) {
      if (error.status === undefined) reportError(error);
      const mayPass = error.status === 0 || error.status >= 429;
      if (!mayPass) revision = asked;
      if (mayPass && drawn) return; // what is shown stays until the service is back
      drawn = null;
      refill(body, failure(error, refresh));
    } finally {
      body.ariaBusy = "false";
    }
  }

  const isDue = () => body.ariaBusy === "false" && (polls || revision !== scope.stream.revision) && !isInUse(body);
  scope.panels.push({ loading: refresh(), update: () => isDue() && refresh() });
  return body;
}

export function card({ title, hint, tools }, ...content) {
  return h(
    "section.card",
    { "aria-label": title },
    h("header", h("div", h("h2", title), hint && h("p.hint", hint)), h("div.tools", tools)),
    content,
  );
}

/** A card with live content. `table` gives the path and parameters of the data to download. */
export function panel(scope, { title, hint, tools, table, ...content }) {
  const save = () => {
    const [path, parameters] = table();
    return scope.download(path, { ...parameters, format: "csv" });
  };
  const download = table && iconButton("download", "Download as CSV", attempt(save));
  return card({ title, hint, tools: [tools, download] }, live(scope, content));
}

/** Items with a button for the next page. `draw` makes the items of one page, and `load` gets a page by cursor. */
export function paged(list, page, load, draw) {
  let cursor = page.next;
  const more = action("Show more", async () => {
    list.dataset.hold = "";
    const next = await load(cursor);
    list.append(...draw(next));
    cursor = next.next;
    more.hidden = !cursor;
  });
  more.classList.add("more");
  more.hidden = !cursor;
  list.append(...draw(page));
  return more;
}
