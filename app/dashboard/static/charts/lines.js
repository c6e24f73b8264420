// Lines with their intervals, over time.

import { h } from "../dom.js";
import { number, percent } from "../format.js";
import { swatch } from "../parts/topics.js";
import { wallText } from "../time.js";
import { plot } from "./plot.js";
import { MARGIN, timeline, tipRow } from "./timeline.js";

const CLEAR = { width: 0 };

function traces(axis, series, opacity) {
  // A line passes over one unknown period, as of a source that publishes every other year, and breaks at more.
  const isKnown = (index) => series.values[index] != null;
  const drawn = (list) => list?.filter((_, index) => isKnown(index) || !isKnown(index - 1) || !isKnown(index + 1));
  const [x, values, low, high] = [axis.middles.map(wallText), series.values, series.low, series.high].map(drawn);
  const { colour } = series;
  const isAlone = (index) => values[index - 1] == null && values[index + 1] == null;
  const marker = {
    color: colour,
    size: values.map((_, index) => (isAlone(index) || values.length < 30 ? 5 : 0)),
    line: CLEAR,
    opacity: 1,
  };
  const line = { x, y: values, mode: "lines+markers", line: { color: colour, width: 2 }, marker };
  if (!low) return [line];
  // One closed shape for each run of known values, so that the band does not bridge a gap.
  const runs = [[]];
  low.forEach((value, index) => (value == null ? runs.push([]) : runs.at(-1).push(index)));
  const outline = (lower, upper) =>
    runs
      .filter((run) => run.length)
      .flatMap((run) => [...run.map((i) => lower[i]), ...run.toReversed().map((i) => upper[i]), null]);
  const band = {
    x: outline(x, x),
    y: outline(low, high),
    mode: "lines",
    line: CLEAR,
    fill: "toself",
    fillcolor: colour + opacity,
  };
  return [band, line];
}

/** Each of `series` is { name, colour, values, low?, high? }, with arrays along the axis's periods. */
export function lineChart(axis, series, { shares = false, fromZero = true, kind = "lines", ...reading }) {
  const format = shares ? percent : number;
  const row = ({ name, colour, values, low, high }, index) => {
    const interval = low?.[index] == null ? "" : ` (${format(low[index])} to ${format(high[index])})`;
    return tipRow(colour, name, format(values[index]) + interval);
  };
  const xaxis = { type: "date", range: [axis.start, axis.end].map(wallText), visible: false };
  const yaxis = {
    rangemode: fromZero ? "tozero" : "normal",
    tickformat: shares ? ".2~%" : "~g",
    zeroline: false,
    nticks: 6,
    ticklabelstandoff: 6,
  };
  const chart = timeline(axis, {
    ...reading,
    kind,
    picture: plot(
      series.flatMap((one) => traces(axis, one, series.length > 1 ? "22" : "40")),
      { xaxis, yaxis, margin: MARGIN },
    ),
    describe: (index) => series.map((one) => row(one, index)),
  });
  const legend = series.map(({ name, colour }) => h("span.topic", swatch(colour), h("bdi", name)));
  return [chart, series.length > 1 && h("div.legend", legend)];
}
