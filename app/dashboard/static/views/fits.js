// Batch models beside the live one: start, watch, open. And how well the live model is doing.

import { lineChart } from "../charts/lines.js";
import { TimeAxis } from "../charts/timeline.js";
import { NEUTRAL, PALETTE } from "../colours.js";
import { h } from "../dom.js";
import { fitName, number, percent } from "../format.js";
import { action, badge, field, form, select } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { card, message, panel } from "../parts/panel.js";
import { heading } from "../parts/toolbar.js";
import { redraw } from "../route.js";
import { INTERVALS, intervalName, lengthOf } from "../time.js";

const MODELS = [
  ["ddtm", "dDTM: words drift by period"],
  ["cdtm", "cDTM: words drift with real time"],
  ["lda", "LDA: fixed topics"],
  ["btm", "BTM: word pairs, for short texts"],
  ["dmm", "DMM: one topic for each short text"],
];
const STATES = { queued: ["Queued"], running: ["Running", "hot"], done: ["Done", "good"], failed: ["Failed", "bad"] };
const MEASURES = { perplexity: "perplexity", npmi: "coherence (NPMI)", diversity: "diversity" };

function starter(scope) {
  const suggested = scope.intervalFor(30, scope.span, scope.stream.settings.slice);
  const intervals = INTERVALS.filter(
    (name) => name === suggested || (lengthOf(name) < scope.span && scope.span / lengthOf(name) < 400),
  );
  const fields = [
    field("Model", select({ name: "model" }, MODELS)),
    h(
      "div.pair",
      field("Topics", h("input", { name: "topics", type: "number", min: 2, placeholder: "auto" })),
      field(
        "Period",
        select(
          { name: "interval" },
          intervals.map((name) => [name, intervalName(name)]),
          suggested,
        ),
      ),
    ),
  ];
  const start = ({ model, topics, interval }) =>
    scope.send("POST", "/fits", { model, topics: Number(topics) || "auto", interval, ...scope.range }).then(redraw);
  return card(
    { title: "New fit", hint: "Learns from the documents in the chosen range." },
    form(fields, "Start the fit", start),
  );
}

function fitItem(scope, fit) {
  const path = `/fits/${fit.id}`;
  const isBusy = fit.state === "queued" || fit.state === "running";
  const discard = () => scope.send("DELETE", path).then(() => scope.change(fit.id === scope.fit ? { fit: null } : {}));
  const confirm = () =>
    ask("Delete this fit?", h("p", "The documents and the live model stay as they are."), "Delete", discard);
  const range =
    (fit.start || fit.end) &&
    scope.clock.period({ start: fit.start ?? scope.stream.first, end: fit.end ?? scope.stream.last });
  const measures = Object.entries(MEASURES).map(
    ([key, name]) => fit.quality?.[key] != null && `${name} ${number(fit.quality[key])}`,
  );
  return h(
    "li",
    h("div.named", h("b", fitName(fit)), badge(...STATES[fit.state]), fit.id === scope.fit && badge("In view")),
    h(
      "p.hint",
      [`Fit ${fit.id}`, fit.interval && `by ${intervalName(fit.interval)}`, range, ...measures]
        .filter(Boolean)
        .join(" · "),
    ),
    fit.error && h("p.problem", fit.error),
    isBusy &&
      h(
        "div.measured",
        h("progress", { value: fit.progress, "aria-label": "Progress" }),
        h("span.hint.figure", percent(fit.progress)),
      ),
    h(
      "div.actions",
      fit.state === "done" && [
        h("a.button", { href: scope.address("overview", { fit: fit.id }) }, "Explore"),
        action("Export", () => scope.download(`${path}/export`, {}, "npz"), "quiet"),
      ],
      isBusy ? action("Cancel", discard, "quiet") : action("Delete", confirm, "quiet"),
    ),
  );
}

function fits(scope) {
  const draw = (page) =>
    page.fits.length
      ? h(
          "ul.alerts",
          page.fits.toReversed().map((fit) => fitItem(scope, fit)),
        )
      : message("No fits yet. A fit gives a fixed number of topics over the whole range, which suits an archive.");
  return panel(scope, { title: "This stream's fits", load: () => scope.get("/fits"), draw, polls: true });
}

function quality(scope, title, hint, lines) {
  const table = () => ["/quality", { ...scope.range, interval: scope.interval }];
  function draw(readings) {
    const periods = readings.periods.filter((period) => period[lines[0][0]] != null);
    if (!periods.length) return message("No readings yet. They come as the live model learns.");
    const series = lines.map(([key, name, colour]) => ({ name, colour, values: periods.map((period) => period[key]) }));
    return lineChart(new TimeAxis(scope, periods), series, { label: title });
  }
  return panel(scope, { title, hint, table, load: () => scope.get(...table()), draw });
}

export function fitsView(scope) {
  return [
    heading(
      scope,
      "Fits",
      "A fit is a model of the stored documents. It never changes the live model, and any view can switch to it.",
      ["range"],
    ),
    h("div.grid.sided", fits(scope), starter(scope)),
    h(
      "div.grid.halves",
      quality(scope, "The live model's perplexity", "On documents that it has not yet learned from. Lower is better.", [
        ["perplexity", "Live model", PALETTE[0]],
        ["unigram_perplexity", "Word frequencies alone", NEUTRAL],
      ]),
      quality(
        scope,
        "The live model's coherence",
        "NPMI: how often a topic's words occur together. Higher is better.",
        [["npmi", "NPMI", PALETTE[2]]],
      ),
    ),
  ];
}
