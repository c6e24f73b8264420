import { svg } from "../dom.js";

/** A word-sized area chart, scaled to its own peak. */
export function sparkline(values, colour) {
  const steps = values.length === 1 ? [values[0], values[0]] : values;
  const peak = Math.max(...steps) || 1;
  const points = steps
    .map((value, place) => `${(100 * place) / (steps.length - 1)},${29 - (27 * value) / peak}`)
    .join(" ");
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points: `0,30 ${points} 100,30`, fill: colour }),
    svg("polyline", { points, stroke: colour }),
  );
}
