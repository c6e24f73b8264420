// Lists of documents, and the drawer with those behind a point of a chart.

import { h } from "../dom.js";
import { openDialog } from "./dialogs.js";
import { live, message, paged } from "./panel.js";
import { topicLink } from "./topics.js";

const EXCERPT = 420;
const PAGE = 25;

function text(whole) {
  const body = h("p", { dir: "auto" }, whole);
  if (whole.length < 1.2 * EXCERPT) return body;
  const onclick = () => {
    body.textContent = whole;
    body.dataset.hold = "";
  };
  body.replaceChildren(`${whole.slice(0, EXCERPT).toWellFormed()}… `, h("button.link", { onclick }, "Read all"));
  return body;
}

function item(scope, document, topic) {
  const metadata = Object.entries(document.metadata ?? {}).slice(0, 4);
  return h(
    "li",
    text(document.text),
    h(
      "div.details",
      h(
        "time",
        { datetime: document.timestamp, title: `Document ${document.id}` },
        scope.clock.moment(document.timestamp),
      ),
      topic && topicLink(scope, topic),
      metadata.map(([key, value]) => h("span.datum", { title: `${key}: ${value}` }, `${key}: ${value}`)),
    ),
  );
}

export function exampleList(scope, documents) {
  return h(
    "ul.documents",
    documents.map((document) => item(scope, document)),
  );
}

/** What a panel needs to page through the documents that `parameters()` select. */
export function documentPages(scope, parameters) {
  const load = (cursor) => scope.get("/documents", { ...parameters(), limit: PAGE, cursor });
  const topicOf = ({ topic, label }) => parameters().topic == null && topic > 0 && { id: topic, label };
  const items = ({ documents }) => documents.map((document) => item(scope, document, topicOf(document)));

  function draw(page) {
    if (!page.documents.length) return message("No document matches.");
    const list = h("ul.documents");
    return [list, paged(list, page, load, items)];
  }
  return { load, draw };
}

/** `narrowing` holds parameters of /documents, besides the view's own. */
export function showDocuments(scope, { start, end }, { topic, ...narrowing } = {}) {
  const parameters = { ...scope.selection, start, end, topic: topic?.id, ...narrowing };
  const address = scope.address("documents", { ...parameters, last: null, interval: null });
  const links = h("div.details", topic && topicLink(scope, topic), h("a", { href: address }, "Open in Documents"));
  const once = { stream: scope.stream, panels: [] }; // a drawer is read, and should hold still
  const documents = live(
    once,
    documentPages(scope, () => ({ ...parameters, order: topic ? "heaviest" : "oldest" })),
  );
  openDialog(scope.clock.period({ start, end }), [links, documents], "drawer");
}
