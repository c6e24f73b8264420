// One alert: its evidence, its documents and its deliveries.

import { TimeAxis } from "../charts/timeline.js";
import { volumeChart } from "../charts/volume.js";
import { h } from "../dom.js";
import { wordList } from "../format.js";
import { alertBadges, alertContext, alertTitle, observedAgainstExpected } from "../parts/alerts.js";
import { exampleList, showDocuments } from "../parts/documents.js";
import { card, live, message, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { deliveries } from "../parts/webhooks.js";
import { lengthOf, wallText } from "../time.js";

const SLICES = { before: 6, after: 3 };

function context(scope, alert) {
  const word = alert.words[0]?.word;
  const detected = scope.clock.wall(alert.detected_at);
  const slice = lengthOf(scope.stream.settings.slice);
  const [start, end] = [detected - SLICES.before * slice, detected + SLICES.after * slice];
  const everything = { where: null, fit: null, q: word };
  function table() {
    const isOver = end < scope.clock.wall(scope.stream.last);
    const range = { start: wallText(start), end: isOver ? wallText(end) : null };
    return [
      "/trends",
      { ...range, q: word, top: 1, interval: scope.intervalFor(innerWidth < 700 ? 40 : 80, end - start, "1m") },
    ];
  }
  function draw({ periods }) {
    if (!periods.length) return message("The documents of that time are no longer stored.");
    const axis = new TimeAxis(scope, periods);
    const overlay = () => [
      h("div.moment", { style: { left: `${100 * axis.fraction(detected)}%` } }, h("span", "Alert")),
    ];
    return volumeChart(axis, {
      kind: "lines",
      colour: "#ee8f68",
      overlay,
      zooms: false,
      pick: (index) => showDocuments(scope, periods[index], everything),
    });
  }
  return panel(scope, {
    title: word ? `Documents with “${word}”` : "Documents",
    table,
    load: () => scope.get(...table()),
    draw,
  });
}

export async function alertView(scope) {
  const load = () => scope.get(`/alerts/${encodeURIComponent(scope.route.id)}`);
  const part = (draw) => live(scope, { load, draw });
  const alert = await load();
  const facts = (now) => [
    `Detected ${scope.clock.moment(now.detected_at)}${now.resolved_at ? `, resolved ${scope.clock.moment(now.resolved_at)}` : ""} `,
    alertBadges(now),
  ];
  const evidence = (now) =>
    h(
      "div.fields",
      observedAgainstExpected(now),
      now.later_words.length > 0 && h("p", h("span.hint", "Later words: "), wordList(now.later_words)),
      h("div.details", alertContext(scope, now)),
    );
  const examples = (now) =>
    now.examples.length ? exampleList(scope, now.examples.slice(0, 30)) : message("This alert has no documents.");
  return [
    heading(scope, alertTitle(alert), part(facts), []),
    h(
      "div.grid.sided",
      h("div.stack", context(scope, alert), card({ title: "Its documents" }, part(examples))),
      h(
        "div.stack",
        card({ title: "Evidence", hint: "Documents of this story, against its usual rate." }, part(evidence)),
        deliveries(scope, alert.id),
      ),
    ),
  ];
}
