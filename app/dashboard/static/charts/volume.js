// Documents in each period, as bars.

import { NEUTRAL } from "../colours.js";
import { h, svg } from "../dom.js";
import { compact } from "../format.js";
import { roundBelow } from "./ticks.js";
import { shapes, timeline } from "./timeline.js";

export function volumeChart(axis, { colour = `${NEUTRAL}99`, kind = "volume", ...reading }) {
  const top = 1.05 * Math.max(1, ...axis.periods.map(({ documents }) => documents));
  const bar = ([left, right], index) => {
    const [width, height] = [right - left, axis.periods[index].documents / top];
    return svg("rect", { x: left + 0.1 * width, width: 0.8 * width, height, fill: colour });
  };
  const step = Math.max(1, roundBelow(kind === "volume" ? top : top / 2));
  const levels = Array.from({ length: Math.floor(top / step) + 1 }, (_, place) =>
    h("div.level", { style: { bottom: `${(100 * place * step) / top}%` } }, h("span", compact(place * step))),
  );
  const picture = h("div.picture", { "aria-hidden": "true" }, levels, shapes(axis.spans.map(bar)));
  return timeline(axis, { ...reading, kind, label: "Documents in each period", picture });
}
