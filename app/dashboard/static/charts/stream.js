// The stream graph: topics as bands around a centre line, named in place.

import { h, svg } from "../dom.js";
import { compact, count, percent, sum } from "../format.js";
import { topicLink } from "../parts/topics.js";
import { roundBelow } from "./ticks.js";
import { shapes, timeline, tipRow } from "./timeline.js";

const SAMPLES = 420;
const TIP_ROWS = 6;
const LABEL = { height: 13, characterWidth: 6.4, wideCharacterWidth: 12, longest: 30 };

/** Bands that peak early lie in the middle and later ones outside, which disturbs the others least. */
function insideOut(bands) {
  const peak = ({ values }) => values.indexOf(Math.max(...values));
  const sides = [[], []];
  const weight = (side) => sum(side.map(({ values }) => sum(values)));
  for (const band of bands.toSorted((a, b) => peak(a) - peak(b)))
    sides[+(weight(sides[1]) < weight(sides[0]))].push(band);
  return [...sides[0].reverse(), ...sides[1]];
}

/** The heights of the bands' edges in one period, from the bottom. */
function edgesAt(bands, index) {
  const edges = [-sum(bands.map(({ values }) => values[index])) / 2];
  for (const { values } of bands) edges.push(edges.at(-1) + values[index]);
  return edges;
}

/** Eases from each period's middle to the next. Unlike a spline this never overshoots, so bands never cross. */
function outline(axis, edges, bridged) {
  const knots = axis.middles
    .map((time, index) => ({ time, edges: edges[index] }))
    .filter((_, index) => !bridged(index));
  const steps = Math.min(12, Math.ceil(SAMPLES / knots.length));
  const between = (from, to, part, ease = part * part * (3 - 2 * part)) => ({
    time: from.time + part * (to.time - from.time),
    edges: from.edges.map((edge, place) => edge + ease * (to.edges[place] - edge)),
  });
  const eased = knots
    .slice(1)
    .flatMap((to, index) => Array.from({ length: steps }, (_, step) => between(knots[index], to, step / steps)));
  return [{ ...knots[0], time: axis.start }, ...eased, knots.at(-1), { ...knots.at(-1), time: axis.end }];
}

/** The tallest box of a given width that fits inside a band. Samples are { x, low, high } in pixels. */
function roomiest(samples, width) {
  let best = { room: 0 };
  samples.forEach((first, from) => {
    let [low, high, to] = [first.low, first.high, from];
    while (samples[to] && samples[to].x - first.x < width && high - low > best.room) {
      to += 1;
      [low, high] = [Math.max(low, samples[to]?.low), Math.min(high, samples[to]?.high)];
    }
    if (high - low > best.room) best = { room: high - low, x: (first.x + samples[to].x) / 2, y: (low + high) / 2 };
  });
  return best;
}

function bandLabel(name, samples) {
  const words = name.split(/(?=,? )(?<!,)/);
  for (let kept = words.length; kept > 0; kept -= 1) {
    const text = words.slice(0, kept).join("");
    if (text.length > LABEL.longest) continue;
    const width = sum(
      [...text].map((character) => (character > "\u2e7f" ? LABEL.wideCharacterWidth : LABEL.characterWidth)),
    );
    const { room, x, y } = roomiest(samples, width + 4);
    if (room >= LABEL.height) return h("bdi.name", { style: { left: `${x}px`, bottom: `${y}px` } }, text);
  }
  return [];
}

/** A centred graph has no zero line to read from, so a bar of round length gives the scale. */
function scaleBar(extent, shares) {
  const length = roundBelow(extent / 3);
  const text = shares ? `${+(100 * length).toPrecision(1)}%` : compact(length);
  return h("div.scale", { style: { height: `${(100 * length) / extent}%` } }, h("span", text));
}

/** Each of `series` is { topic, colour, values }. `pick` gets a period's index, and the series there if any. */
export function streamGraph(axis, series, { shares, pick }) {
  const bands = insideOut(series);
  const edges = axis.periods.map((_, index) => edgesAt(bands, index));
  const extent = 2.04 * Math.max(...edges.map((heights) => heights.at(-1))) || 1;
  // A lone empty period has no shares rather than shares of zero. A longer gap closes the stream.
  const isFilled = (index) => axis.periods[index]?.documents > 0;
  const points = outline(
    axis,
    edges,
    (index) => shares && !isFilled(index) && isFilled(index - 1) && isFilled(index + 1),
  );
  const edge = (layer) => points.map(({ time, edges }) => `${axis.fraction(time)},${0.5 + edges[layer] / extent}`);
  const polygons = bands.map(({ colour }, layer) =>
    svg("polygon", { points: [...edge(layer), ...edge(layer + 1).reverse()].join(" "), fill: colour }),
  );

  function overlay(width, height) {
    const pixels = (edge) => height * (0.5 + edge / extent);
    const samples = (layer) =>
      points.map((point) => ({
        x: width * axis.fraction(point.time),
        low: pixels(point.edges[layer]),
        high: pixels(point.edges[layer + 1]),
      }));
    return [scaleBar(extent, shares), ...bands.flatMap(({ topic }, layer) => bandLabel(topic.label, samples(layer)))];
  }

  function describe(index, layer) {
    const ranked = bands.filter(({ values }) => values[index] > 0).sort((a, b) => b.values[index] - a.values[index]);
    const listed = new Set([...ranked.slice(0, TIP_ROWS), bands[layer] ?? []].flat());
    return [...listed].map((band) =>
      tipRow(band.colour, band.topic.label, (shares ? percent : count)(band.values[index]), band === bands[layer]),
    );
  }

  function highlight(layer) {
    polygons.forEach((shape, place) => shape.classList.toggle("faded", layer >= 0 && place !== layer));
  }

  function legendEntry(band) {
    const link = topicLink(axis.scope, band.topic);
    link.onpointerenter = link.onfocus = () => highlight(bands.indexOf(band));
    link.onpointerleave = link.onblur = () => highlight(-1);
    return link;
  }

  const graph = timeline(axis, {
    kind: "stream",
    label: "Topics over time",
    picture: shapes(polygons),
    dates: false,
    overlay,
    describe,
    layers: bands.length,
    layerAt: (index, height) =>
      bands.findIndex((_, layer) => {
        const level = (height - 0.5) * extent;
        return edges[index][layer] <= level && level < edges[index][layer + 1];
      }),
    highlight,
    pick: (index, layer) => pick(index, bands[layer]),
  });
  return { graph, legend: h("div.legend", series.map(legendEntry)) };
}
