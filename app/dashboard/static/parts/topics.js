// Topics as links and as a table.

import { sparkline } from "../charts/sparkline.js";
import { h } from "../dom.js";
import { count, percent, wordList } from "../format.js";
import { badge } from "./controls.js";

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });

export function topicLink(scope, { id, label }, changes) {
  const href = scope.address(`topics/${id}`, changes);
  return h("a.topic", { href, title: label }, swatch(scope.colours.of(id)), h("bdi", label));
}

export function topicBadges({ status, muted }) {
  return [status === "dormant" && badge("Dormant"), muted && badge("Muted")];
}

/** `periods` are those of /trends, with shares for these topics. */
export function topicRows(scope, topics, periods) {
  scope.colours.share(topics.map(({ id }) => id));
  const filled = periods.filter(({ shares }) => shares);
  return topics.map((topic) =>
    h(
      "tr",
      h("td", h("div.named", topicLink(scope, topic), topicBadges(topic)), h("p.hint.clipped", { dir: "auto" }, wordList(topic.words))),
      h("td.trend", sparkline(filled.map(({ shares }) => shares[topic.id] ?? 0), scope.colours.of(topic.id))),
      h("td.figure.optional", count(topic.documents)),
      h("td.figure", percent(topic.share)),
    ),
  );
}

export function topicTable(body) {
  const head = h("tr", h("th", "Topic"), h("th.trend", "Trend"), h("th.figure.optional", "Documents"), h("th.figure", "Share"));
  return h("table.topics", h("thead", head), body);
}

/** A page of /topics for the view's selection, with the periods for their sparklines. */
export async function loadTopics(scope, parameters) {
  const page = await scope.get("/topics", { ...scope.selection, ...parameters });
  const topics = page.topics.filter(({ id }) => id !== 0);
  const series = { ...scope.selection, interval: scope.intervalFor(75), topic: topics.map(({ id }) => id) };
  const { periods } = topics.length ? await scope.get("/trends", series) : { periods: [] };
  return { topics, periods, next: page.next };
}
