// The story of a stream: its leading topics over time, what is moving, and the latest alerts.

import { alertLane } from "../charts/alert-lane.js";
import { streamGraph } from "../charts/stream.js";
import { TimeAxis } from "../charts/timeline.js";
import { volumeChart } from "../charts/volume.js";
import { h } from "../dom.js";
import { count, counted, percent, sum } from "../format.js";
import { alertSummary } from "../parts/alerts.js";
import { switcher } from "../parts/controls.js";
import { showDocuments } from "../parts/documents.js";
import { live, message, panel } from "../parts/panel.js";
import { stories } from "../parts/stories.js";
import { heading } from "../parts/toolbar.js";
import { NO_TOPICS, topicLink } from "../parts/topics.js";
import { streamAddress } from "../route.js";
import { intervalName } from "../time.js";
import { addView } from "./add.js";

const CANDIDATES = 150;
const BANDS = { phone: 10, laptop: 14 };
const MARKED_ALERTS = 40;

const documentsIn = (periods) => sum(periods.map(({ documents }) => documents));
const trendsTable = (scope) => ["/trends", { ...scope.series, top: CANDIDATES }];

/** The shares of a few early documents swing wildly, and would dwarf the rest. So many periods are left out. */
function thinStart(periods, total) {
  const usual = total / periods.filter(({ documents }) => documents).length;
  let passed = 0;
  return periods.findIndex(({ documents }) => (passed += documents) > total / 100 || documents > usual / 8);
}

/** The chart's topics take their colours before any other panel's, as they must differ most. */
async function loadTrends(scope) {
  const trends = await scope.shared(...trendsTable(scope));
  const charted = trends.topics.slice(0, innerWidth < 700 ? BANDS.phone : BANDS.laptop);
  scope.colours.share(charted.map(({ id }) => id));
  return { ...trends, charted };
}

async function loadAlerts(scope) {
  const { alerts } = await scope.get("/alerts", { ...scope.range, order: "score", examples: 0, limit: MARKED_ALERTS });
  return alerts.filter(({ muted }) => !muted);
}

function caption(scope, { periods, charted, interval }, omitted, hasAlerts) {
  const total = documentsIn(periods);
  const held = sum(
    periods.flatMap(({ shares, documents }) => charted.map(({ id }) => (shares?.[id] ?? 0) * documents)),
  );
  const early = periods.slice(0, omitted);
  const sentences = [
    charted.length > 0 && `These topics hold ${percent(held / total)} of ${counted(total, "document")}.`,
    `Bars count all documents by ${intervalName(interval)}.`,
    hasAlerts && "Diamonds mark the strongest alerts.",
    periods.slice(omitted).some(({ complete }) => !complete) && "A hatched period is incomplete.",
    documentsIn(early) > 0 &&
      `${scope.clock.period({ start: early[0].start, end: early.at(-1).end })} has too few documents for shares; Count shows it.`,
  ];
  return h("p.hint.caption", sentences.filter(Boolean).join(" "));
}

function chart(scope) {
  const shares = scope.parameter("measure") !== "count";

  function draw([trends, alerts]) {
    const total = documentsIn(trends.periods);
    if (!total)
      return message(
        scope.stream.documents.pending
          ? "Learning the first topics…"
          : "No documents match. Widen the range or remove a filter.",
      );
    const omitted = shares && !scope.range.start ? thinStart(trends.periods, total) : 0;
    const periods = trends.periods.slice(omitted);
    const series = trends.charted.map((topic) => ({
      topic,
      colour: scope.colours.of(topic.id),
      values: periods.map((period) => (period.shares?.[topic.id] ?? 0) * (shares ? 1 : period.documents)),
    }));
    const axis = new TimeAxis(scope, periods);
    const pick = (index, band) => showDocuments(scope, periods[index], { topic: band?.topic });
    const { graph, legend } = streamGraph(axis, series, { shares, pick });
    return [
      alerts.length > 0 && alertLane(axis, alerts),
      series.length ? graph : message(NO_TOPICS),
      volumeChart(axis, { pick }),
      legend,
      caption(scope, trends, omitted, alerts.length > 0),
    ];
  }

  return panel(scope, {
    title: "Topics over time",
    hint: "Click a band to read its documents, or drag to zoom in.",
    tools: switcher(scope, "measure", [
      ["", "Share"],
      ["count", "Count"],
    ]),
    table: () => trendsTable(scope),
    load: () => Promise.all([loadTrends(scope), loadAlerts(scope)]),
    draw,
  });
}

function movers(scope) {
  const table = () => ["/trending", { ...scope.selection, limit: 6 }];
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
  const draw = ([moves]) => {
    if (!moves.documents || !moves.baseline_documents)
      return message("There is no earlier period to compare with yet.");
    scope.colours.share([...moves.rising, ...moves.falling].map(({ id }) => id));
    const [recent, before] = [moves, { start: moves.baseline_start, end: moves.baseline_end }].map((range) =>
      scope.clock.period(range),
    );
    return [
      group("Rising", "rising", moves.rising),
      group("Falling", "falling", moves.falling),
      h("p.hint.caption", [`Shares in ${recent},`, h("br"), `against ${before}.`]),
    ];
  };
  const load = () => Promise.all([scope.get(...table()), loadTrends(scope)]);
  return panel(scope, { title: "On the move", table, load, draw });
}

function peaks(scope) {
  return panel(scope, {
    title: "Stories",
    hint: "The topics with the sharpest peaks, in the order they happened.",
    tools: h("a", { href: scope.address("topics") }, "All topics"),
    load: () => loadTrends(scope),
    draw: (trends) => stories(scope, trends),
  });
}

function latestAlerts(scope) {
  return panel(scope, {
    title: "Latest alerts",
    tools: h("a", { href: scope.address("alerts") }, "All alerts"),
    load: () => scope.get("/alerts", { ...scope.range, limit: 6, examples: 1 }),
    draw: ({ alerts }) =>
      alerts.length
        ? h(
            "ul.alerts",
            alerts.map((alert) => alertSummary(scope, alert)),
          )
        : message("All quiet. A burst will show here as it happens."),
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

/** With only a few streams, the others are worth a link. */
function neighbours(scope, streams) {
  const others = streams.filter(({ name }) => name !== scope.stream.name);
  const links = others.map(({ name }) => h("a", { href: streamAddress(name) }, name));
  return others.length > 0 && others.length <= 2 && h("div.details", "Also here:", links);
}

export function overview(scope, streams) {
  const { name, documents } = scope.stream;
  if (!documents.stored && !documents.pending) return addView([scope.stream], name);
  return [
    heading(scope, name, h("div.details", summary(scope), neighbours(scope, streams))),
    h("div.grid.sided", chart(scope), movers(scope), peaks(scope), latestAlerts(scope)),
  ];
}
