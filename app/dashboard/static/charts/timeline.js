// The frame of every chart over time: axes on the stream's clock, the cursor, and hatching on incomplete periods.

import { fill, h, svg } from "../dom.js";
import { counted } from "../format.js";
import { swatch } from "../parts/topics.js";
import { cursor } from "./cursor.js";
import { dateTicks } from "./ticks.js";

/** The room around a plotting area, in pixels. */
export const MARGIN = { l: 44, r: 16, t: 8, b: 26 };
const DATE_PIXELS = 80;
const CHARACTER_PIXELS = 6.4;

export class TimeAxis {
  constructor(scope, periods) {
    this.scope = scope;
    // Only /trends says which periods are complete. In other answers, the one with the latest document is not.
    const latest = Date.parse(scope.stream.last);
    this.periods = periods.map((period) => ({
      ...period,
      complete: period.complete ?? Date.parse(period.end) <= latest,
    }));
    this.edges = periods.map(({ start, end }) => [scope.clock.wall(start), scope.clock.wall(end)]);
    this.middles = this.edges.map(([start, end]) => (start + end) / 2);
    [this.start, this.end] = [this.edges[0][0], this.edges.at(-1)[1]];
    this.spans = this.edges.map((edges) => edges.map((wall) => this.fraction(wall)));
  }

  /** How far along the axis a wall time lies, from 0 to 1. */
  fraction(wall) {
    return (wall - this.start) / (this.end - this.start);
  }

  /** Dates to set under a plotting area, but none that would stick out at its right. */
  dates(width) {
    const most = Math.min(this.periods.length + 1, Math.max(4, width / DATE_PIXELS));
    return dateTicks(this.start, this.end, most)
      .map(({ wall, text }) => ({ x: width * this.fraction(wall), text }))
      .filter(({ x, text }) => x + (CHARACTER_PIXELS * text.length) / 2 < width + MARGIN.r)
      .map(({ x, text }) => h("span.date", { "aria-hidden": "true", style: { left: `${x}px` } }, text));
  }
}

/** SVG shapes that fill a plotting area. Both coordinates run from 0 to 1, from its bottom left. */
export function shapes(children) {
  const attributes = { class: "shapes", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", attributes, children);
}

export function tipRow(colour, name, value, chosen = false) {
  return h(chosen ? "div.row.chosen" : "div.row", colour && swatch(colour), h("bdi", name), h("b", value));
}

function tipHeading(clock, period) {
  const notes = [period.documents != null && counted(period.documents, "document"), !period.complete && "incomplete"];
  return [h("strong", clock.period(period)), h("p.hint", notes.filter(Boolean).join(", "))];
}

/**
 * `picture` is the drawing, and `overlay(width, height)` gives elements to lay over it. Users' text goes there or in a
 * tooltip, and never through plotly. What is left in `reading` is for the cursor.
 */
export function timeline(axis, { kind, picture, dates = true, zooms = true, overlay, describe, ...reading }) {
  const { scope, periods, spans } = axis;
  const notes = h("div.notes");
  new ResizeObserver(([{ contentRect: size }]) => {
    if (size.width) fill(notes, dates && axis.dates(size.width), overlay?.(size.width, size.height));
  }).observe(notes);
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
    { style: { inset: `${MARGIN.t}px ${MARGIN.r}px ${dates ? MARGIN.b : 4}px ${MARGIN.l}px` } },
    picture,
    spans.filter((_, index) => !periods[index].complete).map(hatch),
    surface,
    notes,
  );
  return h(`div.chart.${kind}`, area);
}
