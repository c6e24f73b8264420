// The frame of every chart over time: axes on the stream's clock, the cursor, and hatching on incomplete periods.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { swatch } from "../parts/topics.js";
import { DAY, wallText } from "../time.js";
import { cursor } from "./cursor.js";
import { plot } from "./plot.js";

export class TimeAxis {
  constructor(scope, periods) {
    this.scope = scope;
    this.periods = periods;
    this.edges = periods.map(({ start, end }) => [scope.clock.wall(start), scope.clock.wall(end)]);
    this.middles = this.edges.map(([start, end]) => (start + end) / 2);
    [this.start, this.end] = [this.edges[0][0], this.edges.at(-1)[1]];
  }

  /** How far along the axis a wall time lies, from 0 to 1. */
  fraction(wall) {
    return (wall - this.start) / (this.end - this.start);
  }

  layout(width) {
    const days = (this.end - this.start) / DAY;
    const tickformatstops = [
      { dtickrange: [null, DAY - 1], value: days > 1 ? "%-d %b %H:%M" : "%H:%M" },
      { dtickrange: [DAY, 27 * DAY], value: "%-d %b" },
      { dtickrange: [27 * DAY, "M11"], value: "%b %Y" },
      { dtickrange: ["M12", null], value: "%Y" },
    ];
    const range = [wallText(this.start), wallText(this.end)];
    const nticks = Math.min(this.periods.length + 1, Math.max(4, Math.floor(width / 80)));
    return {
      type: "date",
      range,
      tickformatstops,
      nticks,
      tickangle: 0,
      showgrid: false,
      ticks: "outside",
      ticklen: 4,
    };
  }
}

export function tipRow(colour, name, value, chosen = false) {
  return h(chosen ? "div.row.chosen" : "div.row", colour && swatch(colour), h("bdi", name), h("b", value));
}

function tipHeading(clock, period) {
  const notes = [
    period.documents != null && counted(period.documents, "document"),
    period.complete === false && "incomplete",
  ];
  return [h("strong", clock.period(period)), h("p.hint", notes.filter(Boolean).join(", "))];
}

/**
 * `overlay(width, height)` gives elements to lay over the plotting area. Users' text goes there or in a tooltip, and
 * never through plotly. What is left in `reading` is for the cursor.
 */
export function timeline(axis, { kind, traces, yaxis, dates = true, zooms = true, overlay, describe, ...reading }) {
  const { scope, periods } = axis;
  const margin = { l: 44, r: 16, t: 8, b: dates ? 26 : 4, pad: 0, autoexpand: false };
  const spans = axis.edges.map((edges) => edges.map((wall) => axis.fraction(wall)));
  const notes = h("div.notes");
  const figure = (width, height) => {
    notes.replaceChildren(...(overlay?.(width - margin.l - margin.r, height - margin.t - margin.b) ?? []));
    const xaxis = { ...axis.layout(width), visible: dates };
    return { traces, layout: { margin, xaxis, yaxis: { zeroline: false, nticks: 6, ticklabelstandoff: 6, ...yaxis } } };
  };
  const hatch = ([left, right]) =>
    h("div.incomplete", { style: { left: `${100 * left}%`, right: `${100 - 100 * right}%` } });
  const surface = cursor({
    ...reading,
    spans,
    describe: (index, layer) => [tipHeading(scope.clock, periods[index]), describe?.(index, layer)],
    zoom: (first, last) => zooms && scope.setRange({ start: periods[first].start, end: periods[last].end }),
  });
  const area = h(
    "div.area",
    { style: { inset: `${margin.t}px ${margin.r}px ${margin.b}px ${margin.l}px` } },
    spans.filter((_, index) => periods[index].complete === false).map(hatch),
    surface,
    notes,
  );
  return h(`div.chart.${kind}`, plot(figure), area);
}
