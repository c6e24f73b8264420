// An alert, in brief and in full.

import { h } from "../dom.js";
import { count, number, percent, wordList } from "../format.js";
import { badge } from "./controls.js";
import { topicLink } from "./topics.js";

export const alertTitle = (alert) => (alert.type === "feed.silent" ? "The feed fell silent" : wordList(alert.words, 5));
const expectation = ({ expected }) =>
  expected < 0.1 ? "<0.1" : expected < 10 ? number(+expected.toFixed(1)) : count(expected);

export function alertBadges({ state, muted, deliveries }) {
  return [
    state === "open" && badge("Open", "hot"),
    muted && badge("Muted"),
    deliveries.delivered > 0 && badge("Delivered", "good"),
    deliveries.pending > 0 && badge("Sending"),
    deliveries.failed > 0 && badge("Delivery failed", "bad"),
  ];
}

export function observedAgainstExpected(alert) {
  const most = Math.max(alert.observed, alert.expected);
  const bar = (name, value, text) => [
    h("span.hint", name),
    h(`span.meter.${name.toLowerCase()}`, h("i", { style: { width: `${(100 * value) / most}%` } })),
    h("b.figure", text),
  ];
  return h(
    "div.evidence",
    bar("Observed", alert.observed, count(alert.observed)),
    bar("Expected", alert.expected, expectation(alert)),
  );
}

/** The alert's topic, and the metadata that stands out among its documents. */
export function alertContext(scope, alert) {
  const unusual = ({ key, value, share, usual_share: usual }) =>
    h("span.datum", `${key}: ${value} ${percent(share)} (usually ${percent(usual)})`);
  const topic = { id: alert.topic, label: alert.topic_label };
  // An alert's topic is the live model's, whichever fit the page reads.
  return [alert.topic > 0 && !scope.fit && topicLink(scope, topic), alert.metadata.slice(0, 2).map(unusual)];
}

const link = (scope, alert) =>
  h("a.headline", { href: scope.address(`alerts/${alert.id}`), dir: "auto" }, alertTitle(alert));

export function alertSummary(scope, alert) {
  return h(
    "li",
    h("div.named.brief", link(scope, alert), alert.state === "open" && badge("Open", "hot")),
    h("p.clipped", { dir: "auto" }, alert.examples[0]?.text),
    h(
      "p.hint",
      `${scope.clock.moment(alert.detected_at)} · ${count(alert.observed)} seen, ${expectation(alert)} expected`,
    ),
  );
}

export function alertEntry(scope, alert) {
  return h(
    "li.entry",
    h(
      "div",
      h("div.named", link(scope, alert), alertBadges(alert)),
      h("div.details", h("time", scope.clock.moment(alert.detected_at)), alertContext(scope, alert)),
      alert.examples.map(({ text }) => h("p.clipped.example", { dir: "auto" }, text)),
    ),
    observedAgainstExpected(alert),
  );
}
