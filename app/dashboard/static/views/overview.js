// The story of a stream: its leading topics over time, what is moving, and the latest alerts.

import { alertLane } from "../charts/alert-lane.js";
import { volumeChart } from "../charts/lines.js";
import { streamGraph } from "../charts/stream.js";
import { TimeAxis } from "../charts/timeline.js";
import { h } from "../dom.js";
import { count, counted, percent, sum } from "../format.js";
import { alertSummary } from "../parts/alerts.js";
import { switcher } from "../parts/controls.js";
import { showDocuments } from "../parts/documents.js";
import { live, message, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { loadTopics, topicLink, topicRows, topicTable } from "../parts/topics.js";
import { intervalName } from "../time.js";
import { addView } from "./add.js";

const CANDIDATES = 60;
const BANDS = 14;
const ALERT_PAGES = 3;

/** Squared shares favour a topic that dominated for a while over one that is always there and always small. */
function leading({ topics, periods }) {
  const prominence = ({ id }) => sum(periods.map(({ shares, documents }) => (shares?.[id] ?? 0) ** 2 * Math.sqrt(documents)));
  return topics
    .map((topic) => ({ topic, prominence: prominence(topic) }))
    .sort((a, b) => b.prominence - a.prominence)
    .slice(0, innerWidth < 700 ? 10 : BANDS)
    .map(({ topic }) => topic);
}

async function loadAlerts(scope) {
  const alerts = [];
  let cursor = null;
  for (let pages = 0; pages < ALERT_PAGES && (cursor || !pages); pages += 1) {
    const page = await scope.get("/alerts", { ...scope.range, examples: 0, limit: 1000, cursor });
    alerts.push(...page.alerts.filter(({ muted }) => !muted));
    cursor = page.next;
  }
  return alerts;
}

function story(scope) {
  const shares = scope.parameter("measure") !== "count";
  const table = () => ["/trends", { ...scope.series, top: CANDIDATES }];

  function draw([trends, alerts]) {
    const { periods } = trends;
    const total = sum(periods.map(({ documents }) => documents));
    if (!total) return message(scope.stream.documents.pending ? "Learning the first topics…" : "No documents match. Widen the range or remove a filter.");
    const topics = leading(trends);
    scope.colours.share(topics.map(({ id }) => id));
    const values = (id, scaled) => periods.map((period) => (period.shares?.[id] ?? 0) * (scaled ? period.documents : 1));
    const series = topics.map((topic) => ({ topic, name: topic.label, colour: scope.colours.of(topic.id), values: values(topic.id, !shares) }));
    const axis = new TimeAxis(scope, periods);
    const pick = (index, band) => showDocuments(scope, periods[index], { topic: band?.topic });
    const covered = sum(topics.flatMap(({ id }) => values(id, true))) / total;
    const hatched = periods.some(({ complete }) => !complete) ? " A hatched period is incomplete." : "";
    return [
      alerts.length > 0 && alertLane(axis, alerts),
      topics.length ? streamGraph(axis, series, { shares, pick }) : message("No clear topics yet. They appear within about 200 documents."),
      volumeChart(axis, { pick }),
      h("div.legend", topics.map((topic) => topicLink(scope, topic))),
      h("p.hint.caption", `These ${counted(topics.length, "topic")} hold ${percent(covered)} of ${counted(total, "document")}. Bars count all documents by ${intervalName(trends.interval)}.${hatched}`),
    ];
  }

  return panel(scope, {
    title: "Topics over time",
    hint: "Click a band to read its documents, or drag to zoom in.",
    tools: switcher(scope, "measure", [["", "Share"], ["count", "Count"]]),
    table,
    load: () => Promise.all([scope.get(...table()), loadAlerts(scope)]),
    draw,
  });
}

function movers(scope) {
  // A chosen range is compared with the one before it. Without one, the API takes the end of the stream.
  const table = () => ["/trending", { ...scope.selection, limit: 5 }];
  const move = (kind) => (topic) =>
    h(
      "li",
      topicLink(scope, topic),
      h("span.change", h("span.hint", `${percent(topic.baseline_share)} → `), h(`b.${kind}`, percent(topic.share))),
    );
  const group = (title, kind, topics) => [
    h(`h3.${kind}`, title),
    topics.length ? h("ul.moves", topics.map(move(kind))) : h("p.hint", "Nothing beyond chance."),
  ];
  const draw = (moves) => {
    if (!moves.documents || !moves.baseline_documents) return message("There is no earlier period to compare with yet.");
    scope.colours.share([...moves.rising, ...moves.falling].map(({ id }) => id));
    const [recent, before] = [moves, { start: moves.baseline_start, end: moves.baseline_end }].map((range) => scope.clock.period(range));
    return [
      group("Rising", "rising", moves.rising),
      group("Falling", "falling", moves.falling),
      h("p.hint.caption", `Shares in ${recent}, against ${before}.`),
    ];
  };
  return panel(scope, { title: "On the move", table, load: () => scope.get(...table()), draw });
}

function largest(scope) {
  return panel(scope, {
    title: "Largest topics",
    tools: h("a", { href: scope.address("topics") }, "All topics"),
    load: () => loadTopics(scope, { limit: 9 }),
    draw: ({ topics, periods }) => (topics.length ? topicTable(h("tbody", topicRows(scope, topics, periods))) : message("No topics here yet.")),
  });
}

function latestAlerts(scope) {
  return panel(scope, {
    title: "Latest alerts",
    tools: h("a", { href: scope.address("alerts") }, "All alerts"),
    load: () => scope.get("/alerts", { ...scope.range, limit: 5, examples: 1 }),
    draw: ({ alerts }) =>
      alerts.length ? h("ul.alerts", alerts.map((alert) => alertSummary(scope, alert))) : message("All quiet. A burst will show here as it happens."),
  });
}

function summary(scope) {
  const draw = ({ documents, first, last, settings }) =>
    [
      counted(documents.stored, "document"),
      documents.skipped > 0 && `${count(documents.skipped)} without a usable word`,
      first && `${scope.clock.moment(first)} to ${scope.clock.moment(last)} (${settings.timezone})`,
    ]
      .filter(Boolean)
      .join(" · ");
  return live(scope, { load: () => scope.stream, draw });
}

export function overview(scope) {
  const { name, documents } = scope.stream;
  if (!documents.stored && !documents.pending) return addView([scope.stream], name);
  return [heading(scope, name, summary(scope)), h("div.grid.sided", story(scope), movers(scope), largest(scope), latestAlerts(scope))];
}
