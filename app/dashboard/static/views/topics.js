// All of a stream's topics, largest first.

import { sparkline } from "../charts/sparkline.js";
import { h } from "../dom.js";
import { count, percent, wordList } from "../format.js";
import { field, notify, switcher } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { message, paged, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { NO_TOPICS, topicBadges, topicLink } from "../parts/topics.js";
import { redraw } from "../route.js";

const PAGE = 30;

/** `periods` are those of /trends, with shares for these topics. */
function topicRows(scope, topics, periods) {
  scope.colours.share(topics.map(({ id }) => id));
  const filled = periods.filter(({ shares }) => shares);
  return topics.map((topic) =>
    h(
      "tr",
      h(
        "td",
        h("div.named", topicLink(scope, topic), topicBadges(topic)),
        h("p.hint.clipped", { dir: "auto" }, wordList(topic.words)),
      ),
      h(
        "td.trend",
        sparkline(
          filled.map(({ shares }) => shares[topic.id] ?? 0),
          scope.colours.of(topic.id),
        ),
      ),
      h("td.figure.optional", count(topic.documents)),
      h("td.figure", percent(topic.share)),
    ),
  );
}

function topicTable(body) {
  const head = h(
    "tr",
    h("th", "Topic"),
    h("th.trend", "Trend"),
    h("th.figure.optional", "Documents"),
    h("th.figure", "Share"),
  );
  return h("table.topics", h("thead", head), body);
}

/** A page of /topics for the view's selection, with the periods for their sparklines. */
async function loadTopics(scope, parameters) {
  const page = await scope.get("/topics", { ...scope.selection, ...parameters });
  const topics = page.topics.filter(({ id }) => id !== 0);
  const series = { ...scope.selection, interval: scope.intervalFor(75), topic: topics.map(({ id }) => id) };
  const { periods } = topics.length ? await scope.get("/trends", series) : { periods: [] };
  return { topics, periods, next: page.next };
}

function askForSeed(scope) {
  const fields = [
    field(
      "Words",
      h("input", { name: "words", required: true }),
      "Separated by commas. New documents with these words will gather here.",
    ),
    field("Name (optional)", h("input", { name: "label" })),
  ];
  ask("Seed a topic", fields, "Seed", async ({ words, label }) => {
    const list = words
      .split(/[,，、;]/)
      .map((word) => word.trim())
      .filter(Boolean);
    await scope.send("POST", "/topics", { words: list, label: label.trim() || undefined });
    notify("Topic seeded.");
    redraw();
  });
}

export function topicsView(scope) {
  const filters = { status: scope.parameter("status"), search: scope.parameter("named") };
  const load = (cursor) => loadTopics(scope, { ...filters, limit: PAGE, cursor });
  function draw(page) {
    const isNarrowed = [...scope.route.parameters.keys()].length > 0;
    if (!page.topics.length) return message(isNarrowed ? "No topic matches." : NO_TOPICS);
    const body = h("tbody");
    return [topicTable(body), paged(body, page, load, ({ topics, periods }) => topicRows(scope, topics, periods))];
  }
  const onchange = ({ target }) => scope.change({ named: target.value.trim() });
  const tools = [
    h("input", {
      id: "named",
      type: "search",
      placeholder: "Find a topic",
      "aria-label": "Find a topic",
      value: filters.search,
      onchange,
    }),
    !scope.fit &&
      switcher(scope, "status", [
        ["", "All"],
        ["live", "Live"],
        ["dormant", "Dormant"],
      ]),
    !scope.fit && h("button", { onclick: () => askForSeed(scope) }, "Seed a topic"),
  ];
  const table = () => ["/topics", { ...scope.selection, ...filters, limit: 1000 }];
  return [
    heading(scope, "Topics", "What the documents are about. Each trend is drawn to its own peak.", [
      "range",
      "model",
      "filters",
    ]),
    panel(scope, { title: "Most documents first", tools, table, load, draw }),
  ];
}
