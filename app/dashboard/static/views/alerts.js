// The feed of alerts, beside the settings that govern them.

import { h } from "../dom.js";
import { wordList } from "../format.js";
import { alertEntry } from "../parts/alerts.js";
import { switcher } from "../parts/controls.js";
import { message, paged, panel } from "../parts/panel.js";
import { sensitivity } from "../parts/sensitivity.js";
import { heading } from "../parts/toolbar.js";
import { webhooks } from "../parts/webhooks.js";

const KINDS = new Map([
  ["strongest", { order: "score" }],
  ["open", { state: "open" }],
  ["silences", { type: "feed.silent" }],
]);

function feed(scope) {
  const parameters = () => ({ ...scope.range, ...KINDS.get(scope.parameter("show")), examples: 2 });
  const load = (cursor) => scope.get("/alerts", { ...parameters(), limit: 20, cursor });
  const table = () => ["/alerts", { ...parameters(), limit: 1000 }];
  function draw(page) {
    if (!page.alerts.length)
      return message("No alerts here. One opens as soon as some words turn up far more often than usual.");
    const list = h("ul.alerts");
    return [list, paged(list, page, load, ({ alerts }) => alerts.map((alert) => alertEntry(scope, alert)))];
  }
  const tools = switcher(scope, "show", [
    ["", "Newest"],
    ["strongest", "Strongest"],
    ["open", "Open"],
    ["silences", "Silences"],
  ]);
  return panel(scope, { title: "Feed", tools, table, load, draw, polls: true });
}

function burstyTopics(scope) {
  const slice = (period) =>
    h(
      "li",
      h("p.hint", scope.clock.period(period)),
      period.topics.slice(0, 3).map(({ words }) => h("p.clipped", { dir: "auto" }, wordList(words, 5))),
    );
  function draw({ slices }) {
    const filled = slices.filter(({ topics }) => topics.length);
    return filled.length ? h("ul.alerts", filled.map(slice)) : h("p.hint", "None in the latest closed slices.");
  }
  const load = () => scope.get("/bursts", { ...scope.range, examples: 0, limit: 4 });
  return panel(scope, { title: "Bursty topics", hint: "What stood out in each slice, alert or not.", load, draw });
}

export function alertsView(scope) {
  return [
    heading(scope, "Alerts", "Bursts: words that suddenly turn up in far more documents than expected.", ["range"]),
    h("div.grid.sided", feed(scope), h("div.stack", webhooks(scope), sensitivity(scope), burstyTopics(scope))),
  ];
}
