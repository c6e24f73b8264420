// The topics that came and went, in the order of their peaks. They are too many and too brief for a stream graph.

import { sparkline } from "../charts/sparkline.js";
import { h } from "../dom.js";
import { percent, sum } from "../format.js";
import { message } from "./panel.js";
import { topicLink } from "./topics.js";

const STORIES = 12;

/** The period in which a topic had most documents beyond its usual share, and how surprising that many are. */
function peakOf(topic, periods) {
  const counts = periods.map(({ shares, documents }) => (shares?.[topic.id] ?? 0) * documents);
  const usual = sum(counts) / sum(periods.map(({ documents }) => documents));
  const surprises = counts.map((seen, index) => {
    const expected = usual * periods[index].documents;
    return seen > expected ? seen * Math.log(seen / expected) - seen + expected : 0; // Poisson log likelihood ratio
  });
  const surprise = Math.max(...surprises);
  return { topic, surprise, index: surprises.indexOf(surprise) };
}

export function stories(scope, { topics, periods }) {
  const peaks = topics
    .map((topic) => peakOf(topic, periods))
    .filter(({ surprise }) => surprise > 3)
    .sort((a, b) => b.surprise - a.surprise)
    .slice(0, STORIES)
    .sort((a, b) => a.index - b.index);
  if (!peaks.length) return message("No topic stands out in any one period yet.");
  scope.colours.share(peaks.map(({ topic }) => topic.id));
  const row = ({ topic, index }) =>
    h(
      "tr",
      h("td", topicLink(scope, topic)),
      h(
        "td",
        sparkline(
          periods.map(({ shares }) => shares?.[topic.id] ?? 0),
          scope.colours.of(topic.id),
        ),
      ),
      h("td.figure.hint.optional", scope.clock.period(periods[index])),
      h("td.figure", percent(periods[index].shares[topic.id])),
    );
  const whole = scope.clock.period({ start: periods[0].start, end: periods.at(-1).end });
  const head = h(
    "tr",
    h("th", "Topic"),
    h("th.trend.clipped", whole),
    h("th.figure.optional", "Peak"),
    h("th.figure", "Share"),
  );
  return h("table.stories", h("thead", head), h("tbody", peaks.map(row)));
}
