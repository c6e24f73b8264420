// One topic: its trend, words, documents and lineage.

import { lineChart } from "../charts/lines.js";
import { TimeAxis } from "../charts/timeline.js";
import { h } from "../dom.js";
import { counted, percent } from "../format.js";
import { switcher } from "../parts/controls.js";
import { exampleList, showDocuments } from "../parts/documents.js";
import { card, live, message, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { topicActions } from "../parts/topic-actions.js";
import { swatch, topicBadges, topicLink } from "../parts/topics.js";
import { wordBars, wordPaths, wordsThroughTime } from "../parts/words.js";

function trend(scope, topic) {
  const shares = scope.parameter("measure") !== "count";
  const table = () => ["/trends", { ...scope.series, topic: topic.id, bands: true }];
  function draw({ periods }) {
    if (!periods.some((period) => period.shares))
      return message("No documents match. Widen the range or remove a filter.");
    const along = (read) =>
      periods.map((period) => (period.shares ? read(period) * (shares ? 1 : period.documents) : shares ? null : 0));
    // Where the topic is absent from a handful of documents, its interval is wide and would look like a trend.
    const bound = (side) => along((period) => period.shares[topic.id] && period.bands[topic.id][side]);
    const [low, high] = shares ? [bound(0), bound(1)] : [];
    const values = along((period) => period.shares[topic.id]);
    const series = { name: shares ? "Share" : "Documents", colour: scope.colours.of(topic.id), values, low, high };
    const pick = (index) => showDocuments(scope, periods[index], { topic });
    return lineChart(new TimeAxis(scope, periods), [series], {
      label: "The topic's trend",
      kind: "tall",
      shares,
      pick,
    });
  }
  return panel(scope, {
    title: "Trend",
    hint: `${shares ? "Its share of all documents, with a 95% interval." : "Its documents, counted by weight."} Click a period to read them.`,
    tools: switcher(scope, "measure", [
      ["", "Share"],
      ["count", "Count"],
    ]),
    table,
    load: () => scope.get(...table()),
    draw,
  });
}

function lineage(scope, topic) {
  const step = (text, detail) => h("li", h("span.hint", text), detail);
  const linked = (links, texts) => links.map((link) => step(texts[link.relation], topicLink(scope, link)));
  const steps = [
    topic.seed_words && step("Seeded with", topic.seed_words.join(", ")),
    topic.first_seen && step("First seen", scope.clock.moment(topic.first_seen)),
    linked(topic.predecessors, { split: "Split from", merged: "Absorbed" }),
    linked(topic.successors, { split: "Gave rise to", merged: "Merged into" }),
    topic.last_seen && step("Last seen", scope.clock.moment(topic.last_seen)),
  ].flat();
  return steps.some(Boolean) ? h("ol.lineage", steps) : message("It has no documents yet.");
}

export async function topicView(scope) {
  const path = `/topics/${encodeURIComponent(scope.route.id)}`;
  const load = () => scope.shared(path, { ...scope.selection, words: 10, examples: 6 });
  const part = (draw) => live(scope, { load, draw });

  const topic = await load();
  const hasWords = topic.id !== 0;
  const facts = (now) => [
    `Topic ${now.id} · ${counted(now.documents, "document")} · ${percent(now.share)} of all `,
    topicBadges(now),
  ];
  const examples = ({ examples }) =>
    examples.length ? exampleList(scope, examples) : message("It leads no document in this selection.");
  const all = h("a", { href: scope.address("documents", { topic: topic.id }) }, "All documents");
  const order = scope.range.end ? "As they were in this range." : "The most telling first.";
  const summary = [part(facts), hasWords && !scope.fit && h("div.actions", topicActions(scope, topic))];
  return [
    heading(scope, [swatch(scope.colours.of(topic.id)), h("bdi", topic.label)], summary),
    h(
      "div.grid.sided",
      trend(scope, topic),
      card(
        { title: "Words", hint: `${order} Bars show how common each is.` },
        part((now) => wordBars(scope, now)),
      ),
      hasWords && h("div.wide", wordsThroughTime(scope, topic)),
      hasWords && h("div.wide", wordPaths(scope, topic)),
      card({ title: "Typical documents", tools: all }, part(examples)),
      card(
        { title: "Lineage" },
        part((now) => lineage(scope, now)),
      ),
    ),
  ];
}
