// The evolution graph as a Sankey diagram: a column of themes for each period.
// It is not drawn by plotly, whose Sankey drops every theme without a flow and cannot be reached by keyboard.

import { h, svg } from "../dom.js";
import { counted, percent, sum, wordList } from "../format.js";

const COLUMN_PIXELS = 130;
const FLOW_PIXELS = 300;
const ROW_PIXELS = 17;
const GAP_PIXELS = 8;
const FEW_DOCUMENTS = 30;

/** A box for each theme, by id. A column is ordered by where its themes come from, so that few flows cross. */
function arrange(columns, edges) {
  const boxes = new Map();
  const origin = ({ id }) => {
    const inflows = edges.filter(({ target }) => target === id);
    return inflows.length
      ? sum(inflows.map(({ source, flow }) => flow * boxes.get(source).top)) / sum(inflows.map(({ flow }) => flow))
      : 1e6;
  };
  columns.forEach((nodes, column) => {
    const scale = FLOW_PIXELS / sum(nodes.map(({ share }) => share));
    let top = 0;
    for (const node of nodes.toSorted((a, b) => origin(a) - origin(b))) {
      const height = scale * node.share;
      const row = Math.max(height, ROW_PIXELS);
      boxes.set(node.id, {
        node,
        column,
        scale,
        top: top + (row - height) / 2,
        height,
        bottom: top + row,
        sent: 0,
        received: 0,
      });
      top += row + GAP_PIXELS;
    }
  });
  return boxes;
}

/** Takes the next free part of both boxes. Across, one unit is a column. */
function ribbon(from, to, flow, fill) {
  const [left, right, middle] = [from.column, to.column, (from.column + to.column) / 2];
  const [start, end] = [from.top + from.sent, to.top + to.received];
  const [leaving, arriving] = [flow * from.scale, flow * to.scale];
  from.sent += leaving;
  to.received += arriving;
  const upper = `M${left},${start} C${middle},${start} ${middle},${end} ${right},${end}`;
  const lower = `C${middle},${end + arriving} ${middle},${start + leaving} ${left},${start + leaving}`;
  return svg("path", { d: `${upper} v${arriving} ${lower} z`, fill });
}

/** Every column is drawn equally tall, so a few stray documents beside a full period would look like an upheaval. */
function withoutStrays({ periods, nodes, edges }) {
  const fewest = Math.min(FEW_DOCUMENTS, Math.max(...nodes.map(({ period }) => periods[period].documents)) / 100);
  const kept = nodes.filter(({ period }) => periods[period].documents >= fewest);
  const ids = new Set(kept.map(({ id }) => id));
  return { periods, nodes: kept, edges: edges.filter(({ source, target }) => ids.has(source) && ids.has(target)) };
}

export function sankey(scope, graph) {
  const { periods, nodes, edges } = withoutStrays(graph);
  const used = [...new Set(nodes.map(({ period }) => period))].sort((a, b) => a - b);
  const columns = used.map((index) => nodes.filter(({ period }) => period === index));
  const boxes = arrange(columns, edges);
  const height = Math.max(...[...boxes.values()].map(({ bottom }) => bottom));
  scope.colours.share(nodes.map(({ topic }) => topic));

  const ribbons = edges
    .map(({ source, target, flow }) => ({ from: boxes.get(source), to: boxes.get(target), flow }))
    .sort((a, b) => a.from.top + a.to.top - b.from.top - b.to.top)
    .map(({ from, to, flow }) => ribbon(from, to, flow, scope.colours.of(from.node.topic)));
  const theme = ({ node, column, top, height }) => {
    const title = `${node.label} (${percent(node.share)}): ${wordList(node.words)}`;
    const style = {
      left: `${(100 * column) / used.length}%`,
      top: `${top}px`,
      height: `${height}px`,
      "--topic": scope.colours.of(node.topic),
    };
    return h(
      "a",
      { href: scope.address(`topics/${node.topic}`), title, style },
      h("bdi.clipped", wordList(node.words, 2)),
    );
  };
  const flows = svg(
    "svg",
    { viewBox: `0 0 ${used.length} ${height}`, height, preserveAspectRatio: "none", "aria-hidden": "true" },
    ribbons,
  );
  const style = { "min-width": `${COLUMN_PIXELS * used.length}px`, "--columns": used.length };
  const headings = h(
    "div.columns",
    { style },
    used.map((index) =>
      h("span", scope.clock.period(periods[index]), h("small", counted(periods[index].documents, "document"))),
    ),
  );
  return h("div.scrolls", headings, h("div.sankey", { style }, flows, [...boxes.values()].map(theme)));
}
