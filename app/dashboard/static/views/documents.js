// Documents, by search words, topic, range and metadata.

import { TimeAxis } from "../charts/timeline.js";
import { volumeChart } from "../charts/volume.js";
import { PALETTE } from "../colours.js";
import { h } from "../dom.js";
import { count, counted, sum } from "../format.js";
import { switcher } from "../parts/controls.js";
import { documentPages, showDocuments } from "../parts/documents.js";
import { live, message, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { topicLink } from "../parts/topics.js";

function volume(scope) {
  const table = () => ["/trends", { ...scope.series, top: 1 }];
  function draw({ periods }) {
    const total = sum(periods.map(({ documents }) => documents));
    if (!total) return message("Nothing to chart.");
    const pick = (index) => showDocuments(scope, periods[index]);
    return [
      volumeChart(new TimeAxis(scope, periods), { kind: "short", colour: PALETTE[0], pick }),
      h("p.hint.caption", `${counted(total, "document")} in all.`),
    ];
  }
  return panel(scope, {
    title: scope.parameter("q") ? "Matches over time" : "Documents over time",
    table,
    load: () => scope.get(...table()),
    draw,
  });
}

function topics(scope) {
  const item = (topic) => h("li", topicLink(scope, topic), h("span.hint.change", count(topic.documents)));
  function draw(page) {
    scope.colours.share(page.topics.map(({ id }) => id));
    return page.topics.length ? h("ul.moves", page.topics.map(item)) : message("None.");
  }
  return panel(scope, {
    title: "Their topics",
    load: () => scope.get("/topics", { ...scope.selection, words: 0, limit: 12 }),
    draw,
  });
}

export function documentsView(scope) {
  const [words, topic] = [scope.parameter("q"), scope.parameter("topic")];
  const parameters = () => ({ ...scope.selection, topic, order: scope.parameter("order") ?? "newest" });
  const list = panel(scope, {
    title: "Documents",
    tools: switcher(scope, "order", [
      ["", "Newest"],
      ["oldest", "Oldest"],
    ]),
    table: () => ["/documents", { ...parameters(), limit: 1000 }],
    ...documentPages(scope, parameters),
  });
  const title = words ? `Search: ${words}` : "Documents";
  if (topic === null) {
    const summary = words
      ? "Documents with these words. The search also narrows the other views."
      : "Press / to search.";
    return [
      heading(scope, title, summary),
      h("div.grid.sided", h("div.stack", volume(scope), list), h("div.stack", topics(scope))),
    ];
  }
  const load = () => scope.get("/topics", { id: topic, words: 0, fit: scope.fit });
  const everything = h("button.link", { onclick: () => scope.change({ topic: null }) }, "Show all topics");
  const draw = (page) =>
    h(
      "div.details",
      "Only those led by",
      page.topics.map((one) => topicLink(scope, one)),
      everything,
    );
  return [heading(scope, title, live(scope, { load, draw }), ["range", "model", "filters"]), list];
}
