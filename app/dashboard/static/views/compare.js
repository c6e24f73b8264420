// How broad the topics are, how far groups or periods lie apart, and how themes flow into each other.

import { lineChart } from "../charts/lines.js";
import { sankey } from "../charts/sankey.js";
import { TimeAxis } from "../charts/timeline.js";
import { PALETTE } from "../colours.js";
import { h } from "../dom.js";
import { percent } from "../format.js";
import { select } from "../parts/controls.js";
import { showDocuments } from "../parts/documents.js";
import { live, message, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { topicLink } from "../parts/topics.js";

const GROUPS = 4;
const TOO_FEW = "Too few documents in each period. Choose a longer interval or a wider range.";

function grouping(scope) {
  const by = scope.parameter("by");
  return { by, groups: by && GROUPS };
}

/** One line for each name, from rows that hold `measure`_adjusted, _low and _high. */
function measureChart(scope, rows, measure, nameOf, colours) {
  if (!rows.some((row) => row[`${measure}_adjusted`] != null)) return message(TOO_FEW);
  const periods = [...new Map(rows.map(({ start, end, complete }) => [start, { start, end, complete }])).values()];
  const series = [...Map.groupBy(rows, nameOf)]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, own], place) => {
      const byStart = new Map(own.map((row) => [row.start, row]));
      // The correction for sample size can take an estimate below zero, where neither measure can lie.
      const along = (suffix) =>
        periods
          .map(({ start }) => byStart.get(start)?.[`${measure}_${suffix}`])
          .map((value) => value && Math.max(value, 0));
      return { name, colour: colours[place], values: along("adjusted"), low: along("low"), high: along("high") };
    });
  const pick = (index) => showDocuments(scope, periods[index]);
  return lineChart(new TimeAxis(scope, periods), series, {
    label: measure === "js" ? "Divergence" : "Entropy",
    fromZero: measure === "js",
    pick,
  });
}

function entropy(scope) {
  const table = () => ["/trends", { ...scope.series, ...grouping(scope), top: 1 }];
  return panel(scope, {
    title: "Breadth of topics",
    hint: "Topic entropy in nats, corrected for sample size. Higher is more varied.",
    table,
    load: () => scope.get(...table()),
    draw: ({ periods }) => measureChart(scope, periods, "entropy", ({ group }) => group ?? "Entropy", PALETTE),
  });
}

function divergence(scope) {
  const { by } = grouping(scope);
  const table = () => ["/divergence", { ...scope.series, ...grouping(scope) }];
  const nameOf = ({ a, b }) => (by ? `${a} and ${b}` : "Divergence");
  return panel(scope, {
    title: by ? "Distance between groups" : "Pace of change",
    hint: `Jensen-Shannon divergence ${by ? "of each pair" : "from the period before"}, from 0 (alike) to 0.69.`,
    table,
    load: () => scope.get(...table()),
    draw: ({ divergences }) => measureChart(scope, divergences, "js", nameOf, PALETTE.slice(GROUPS)),
  });
}

function differences(scope) {
  const table = () => ["/trends", { ...scope.selection, ...grouping(scope), interval: "all", top: 100 }];
  function draw({ topics, periods }) {
    const groups = periods.filter(({ shares }) => shares).sort((a, b) => String(a.group).localeCompare(b.group));
    if (groups.length < 2) return message("There are not two groups to compare in this selection.");
    const shares = ({ id }) => groups.map((group) => group.shares[id]);
    const spread = (topic) => Math.max(...shares(topic)) - Math.min(...shares(topic));
    const shown = topics.toSorted((a, b) => spread(b) - spread(a)).slice(0, 10);
    const most = Math.max(...shown.flatMap(shares));
    scope.colours.share(shown.map(({ id }) => id));
    const cell = ({ id }, share) =>
      h(
        "td",
        h(
          "div.measured",
          h("span.figure", percent(share)),
          h("span.meter", h("i", { style: { width: `${(100 * share) / most}%`, background: scope.colours.of(id) } })),
        ),
      );
    const row = (topic) =>
      h(
        "tr",
        h("td", topicLink(scope, topic)),
        shares(topic).map((share) => cell(topic, share)),
      );
    const head = h(
      "tr",
      h("th", "Topic"),
      groups.map(({ group }) => h("th.clipped", { title: group }, group)),
    );
    return h("div.scrolls", h("table.groups", h("thead", head), h("tbody", shown.map(row))));
  }
  const hint = "The topics whose shares lie furthest apart, over the whole range.";
  return panel(scope, { title: "Where the groups differ", hint, table, load: () => scope.get(...table()), draw });
}

function evolution(scope) {
  const table = () => [
    "/graph",
    {
      ...scope.range,
      fit: scope.fit,
      interval: scope.wordInterval(8),
      top: 10,
    },
  ];
  return panel(scope, {
    title: "How themes evolve",
    hint: "Each period's leading themes, sized against each other and joined where their words are alike. Filters do not apply here.",
    table,
    load: () => scope.get(...table()),
    draw: (graph) => (graph.nodes.length ? sankey(scope, graph) : message("No themes in this range yet.")),
  });
}

function groupMenu(scope) {
  const load = async () =>
    (await scope.get("/metadata", { limit: 1 })).keys.filter(({ distinct }) => distinct > 1).map(({ key }) => key);
  const draw = (keys) => {
    const choices = [["", "No groups"], ...keys.map((key) => [key, `Group by ${key}`])];
    return (
      keys.length > 0 &&
      select({ id: "by", "aria-label": "Groups" }, choices, scope.parameter("by"), (by) => scope.change({ by }))
    );
  };
  return live(scope, { load, draw });
}

export function compareView(scope) {
  const { by } = grouping(scope);
  const top = heading(
    scope,
    "Compare",
    by
      ? `The largest groups by ${by}, up to ${GROUPS}. Filter to choose others.`
      : "One period against another. Group by a metadata field to compare sources.",
  );
  top.querySelector(".toolbar")?.prepend(groupMenu(scope));
  return [
    top,
    h(
      "div.grid.halves",
      entropy(scope),
      divergence(scope),
      by && h("div.wide", differences(scope)),
      h("div.wide", evolution(scope)),
    ),
  ];
}
