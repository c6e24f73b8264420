// All of a stream's topics, largest first.

import { h } from "../dom.js";
import { field, notify, switcher } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { message, paged, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { loadTopics, topicRows, topicTable } from "../parts/topics.js";
import { redraw } from "../route.js";

const PAGE = 30;

function askForSeed(scope) {
  const fields = [
    field("Words", h("input", { name: "words", required: true }), "Separated by commas. New documents with these words will gather here."),
    field("Name (optional)", h("input", { name: "label" })),
  ];
  ask("Seed a topic", fields, "Seed", async ({ words, label }) => {
    const list = words.split(/[,，、;]/).map((word) => word.trim()).filter(Boolean);
    await scope.send("POST", "/topics", { words: list, label: label.trim() || undefined });
    notify("Topic seeded.");
    redraw();
  });
}

export function topicsView(scope) {
  const filters = { status: scope.parameter("status"), search: scope.parameter("named") };
  const load = (cursor) => loadTopics(scope, { ...filters, limit: PAGE, cursor });
  function draw(page) {
    if (!page.topics.length) return message("No topic matches.");
    const body = h("tbody");
    return [topicTable(body), paged(body, page, load, ({ topics, periods }) => topicRows(scope, topics, periods))];
  }
  const onchange = ({ target }) => scope.change({ named: target.value.trim() });
  const tools = [
    h("input", { id: "named", type: "search", placeholder: "Find a topic", "aria-label": "Find a topic", value: filters.search, onchange }),
    !scope.fit && switcher(scope, "status", [["", "All"], ["live", "Live"], ["dormant", "Dormant"]]),
    !scope.fit && h("button", { onclick: () => askForSeed(scope) }, "Seed a topic"),
  ];
  const table = () => ["/topics", { ...scope.selection, ...filters, limit: 1000 }];
  return [
    heading(scope, "Topics", "What the documents are about. Each trend is drawn to its own peak.", ["range", "model", "filters"]),
    panel(scope, { title: "Largest first", tools, table, load, draw }),
  ];
}
