// The evolution graph as a Sankey diagram: a column of themes for each period.

import { h } from "../dom.js";
import { percent, sum, wordList } from "../format.js";
import { go } from "../route.js";
import { plainLabel, plot } from "./plot.js";

const COLUMN_PIXELS = 150;
const GAP = 0.018;

/** Orders each column by where its themes come from, so that few flows cross. */
function arrange(columns, edges, size) {
  const tallest = Math.max(...columns.map((column) => sum(column.map(size))));
  const room = 0.98 - GAP * Math.max(...columns.map((column) => column.length));
  const heights = new Map();
  for (const column of columns) {
    const origin = ({ id }) => {
      const inflows = edges.filter(({ target }) => target === id);
      return sum(inflows.map(({ source, flow }) => flow * heights.get(source))) / sum(inflows.map(({ flow }) => flow)) || 1;
    };
    let top = 0.01;
    for (const node of column.toSorted((a, b) => origin(a) - origin(b))) {
      const height = (room * size(node)) / tallest;
      heights.set(node.id, top + height / 2);
      top += height + GAP;
    }
  }
  return heights;
}

export function sankey(scope, { periods, nodes: all, edges }) {
  const flow = (side, id) => sum(edges.filter((edge) => edge[side] === id).map((edge) => edge.flow));
  const size = ({ id }) => Math.max(flow("source", id), flow("target", id));
  const nodes = all.filter(size); // plotly drops a node without flows, and would misplace the rest
  const used = [...new Set(nodes.map(({ period }) => period))].sort((a, b) => a - b);
  const heights = arrange(used.map((index) => nodes.filter(({ period }) => period === index)), edges, size);
  const place = new Map(nodes.map(({ id }, index) => [id, index]));
  scope.colours.share(nodes.map(({ topic }) => topic));
  const colour = (id) => scope.colours.of(nodes[place.get(id)].topic);
  const shorten = (text) => ([...text].length > 21 ? `${[...text].slice(0, 20).join("")}…` : text);

  const trace = {
    type: "sankey",
    arrangement: "fixed",
    node: {
      x: nodes.map(({ period }) => 0.005 + used.indexOf(period) / used.length),
      y: nodes.map(({ id }) => heights.get(id)),
      label: nodes.map(({ words }) => plainLabel(shorten(wordList(words, 2)))),
      color: nodes.map(({ id }) => colour(id)),
      customdata: nodes.map(({ label, share, words }) => `<b>${plainLabel(label)}</b> ${plainLabel(percent(share))}<br>${plainLabel(wordList(words))}`),
      hovertemplate: "%{customdata}<extra></extra>",
      line: { width: 0 },
      thickness: 10,
      pad: 10,
    },
    link: {
      source: edges.map(({ source }) => place.get(source)),
      target: edges.map(({ target }) => place.get(target)),
      value: edges.map((edge) => edge.flow),
      color: edges.map(({ source }) => `${colour(source)}55`),
      hoverinfo: "none",
    },
  };
  const drawing = plot(() => ({ traces: [trace], layout: { margin: { l: 4, r: 4, t: 4, b: 8 } } }), { displayModeBar: false });
  const open = ({ points: [point] }) => point.sourceLinks && go(scope.address(`topics/${nodes[point.pointNumber].topic}`));
  drawing.addEventListener("drawn", () => drawing.on("plotly_click", open), { once: true });

  const style = { "min-width": `${COLUMN_PIXELS * used.length}px` };
  const headings = h("div.columns", used.map((index) => h("span", scope.clock.period(periods[index]))));
  return h("div.scrolls", { tabindex: 0, role: "group", "aria-label": "Themes by period" }, h("div", { style }, headings, h("div.chart.sankey", drawing)));
}
