// A topic's words: as they stand, period by period, and as paths.

import { lineChart } from "../charts/lines.js";
import { TimeAxis } from "../charts/timeline.js";
import { PALETTE } from "../colours.js";
import { h, icon, iconButton } from "../dom.js";
import { percent } from "../format.js";
import { attempt } from "./controls.js";
import { showDocuments } from "./documents.js";
import { message, panel } from "./panel.js";
import { setIgnored } from "./topic-actions.js";

const MOST_PATHS = 6;
const NO_WORDS = "Words are followed from one closed slice to the next, and there is none here yet.";

const followed = (scope) => scope.route.parameters.getAll("word");

function follow(scope, word) {
  const others = followed(scope).filter((other) => other !== word);
  scope.change({ word: followed(scope).includes(word) ? others : [...others, word].slice(-MOST_PATHS) });
}

function wordButton(scope, word, attributes) {
  const pressed = String(followed(scope).includes(word));
  return h(
    "button.word",
    { "aria-pressed": pressed, onclick: () => follow(scope, word), ...attributes },
    h("bdi", word),
  );
}

export function wordBars(scope, { id, words }) {
  const heaviest = Math.max(...words.map(({ weight }) => weight));
  const row = ({ word, weight }) =>
    h(
      "li",
      wordButton(scope, word, { title: `Draw the path of “${word}”` }),
      h("span.meter", h("i", { style: { width: `${(100 * weight) / heaviest}%`, background: scope.colours.of(id) } })),
      h("span.hint.figure", percent(weight)),
      !scope.fit &&
        iconButton(
          "close",
          `Ignore the word “${word}”`,
          attempt(() => setIgnored(scope, word, true)),
        ),
    );
  const restore = (word) =>
    h(
      "button.chip",
      { "aria-label": `Stop ignoring “${word}”`, onclick: attempt(() => setIgnored(scope, word, false)) },
      h("bdi", word),
      icon("close"),
    );
  const ignored = scope.fit ? [] : scope.stream.settings.stop_words;
  return [
    words.length ? h("ul.words", words.map(row)) : message("This topic has no words of its own."),
    ignored.length > 0 && h("div.details.caption", "Ignored:", ignored.slice(-8).map(restore)),
  ];
}

/** The part of the range in which the topic lived, so that a short story is not squeezed into one column. */
function lifetime(scope, topic, periods) {
  const { clock, range } = scope;
  const { first_seen: first, last_seen: last } = topic;
  const span = Math.min(scope.span, first ? clock.wall(last) - clock.wall(first) : Infinity);
  return { ...range, fit: scope.fit, interval: scope.wordInterval(periods, span) };
}

export function wordsThroughTime(scope, topic) {
  const table = () => [`/topics/${topic.id}/evolution`, { ...lifetime(scope, topic, 13), words: 8 }];
  function draw(evolution) {
    const periods = evolution.periods.filter(({ tokens, words }) => tokens > 0 && words.length);
    if (!periods.length) return message(NO_WORDS);
    const column = (period, index) => {
      const isNew = (word) => index > 0 && !periods[index - 1].words.some((other) => other.word === word);
      const item = ({ word, weight }) =>
        h(isNew(word) ? "li.new" : "li", wordButton(scope, word, { title: `${word}: ${percent(weight)}` }));
      const title = h(
        "button.link",
        { onclick: () => showDocuments(scope, period, { topic }) },
        scope.clock.period(period),
      );
      return h("div", h("h3", title), h("ol", period.words.map(item)));
    };
    const changes = (title, kind) =>
      evolution[kind].length > 0 &&
      h(
        "div.details",
        h(`b.${kind}`, title),
        evolution[kind].slice(0, 8).map(({ word }) => wordButton(scope, word)),
      );
    return [
      h("div.scrolls.eras", { style: { "--topic": scope.colours.of(topic.id) } }, periods.map(column)),
      h("div.changes", changes("Rising", "rising"), changes("Falling", "falling")),
    ];
  }
  const hint = "The leading words of each period. Tinted words are new to the list.";
  return panel(scope, { title: "Words through time", hint, table, load: () => scope.get(...table()), draw });
}

export function wordPaths(scope, topic) {
  const word = followed(scope);
  const table = () => [`/topics/${topic.id}/evolution`, { ...lifetime(scope, topic, 60), words: 1, word }];
  function draw({ periods, paths }) {
    if (!paths.length || !periods.length)
      return message(periods.length ? "The topic never had these words in this range." : NO_WORDS);
    const series = paths.map(({ word, probability, low, high }, place) => ({
      name: word,
      colour: PALETTE[place],
      values: probability,
      low,
      high,
    }));
    const pick = (index) => showDocuments(scope, periods[index], { topic });
    return lineChart(new TimeAxis(scope, periods), series, { label: "Word paths", shares: true, pick });
  }
  const onchange = ({ target }) => target.value.trim() && follow(scope, target.value.trim());
  const tools = [
    followed(scope).length > 0 && h("button.quiet", { onclick: () => scope.change({ word: null }) }, "Reset"),
    h("input", { id: "word", placeholder: "Follow a word", "aria-label": "Follow a word", onchange }),
  ];
  const hint = "Each word's probability within the topic, with its 95% interval. Click any word to follow it.";
  return panel(scope, { title: "Word paths", hint, tools, table, load: () => scope.get(...table()), draw });
}
