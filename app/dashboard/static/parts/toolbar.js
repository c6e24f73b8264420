// A view's heading, with the controls for range, interval, metadata and model.

import { fill, h, icon } from "../dom.js";
import { count, fitName } from "../format.js";
import { go } from "../route.js";
import { DAY, INTERVALS, intervalName, lengthOf, wallText } from "../time.js";
import { attempt, field, select } from "./controls.js";
import { ask, openDialog } from "./dialogs.js";
import { live, message } from "./panel.js";

const RECENT = ["15m", "1h", "6h", "24h", "7d", "30d", "90d", "1y", "10y", "25y", "100y"];
const MOST_PERIODS = 1000;

function askForDates(scope) {
  const { clock, range, stream } = scope;
  const day = (wall) => (Number.isNaN(wall) ? "" : wallText(wall).slice(0, 10));
  const date = (name, wall) => h("input", { type: "date", name, required: true, value: day(wall) });
  const fields = [
    field("From", date("from", clock.wall(range.start ?? stream.first))),
    field("To", date("to", range.end ? clock.wall(range.end) - 1 : clock.wall(stream.last))),
  ];
  ask("Choose dates", h("div.pair", fields), "Show", ({ from, to }) => {
    if (to < from) throw new Error(`${to} is before ${from}. Swap the dates.`);
    scope.setRange({ start: from, end: day(Date.parse(to) + DAY) });
  });
}

function range(scope) {
  const { first, last } = scope.stream;
  const [start, end, recent] = ["start", "end", "last"].map((name) => scope.parameter(name));
  const fitting = RECENT.filter((length) => lengthOf(length) < Date.parse(last) - Date.parse(first)).slice(-4);
  const lengths = [...new Set([...fitting, recent ?? []].flat())];
  const choices = [["", "All time"], ...lengths.map((length) => [length, `Latest ${intervalName(length)}`])];
  if (start || end) choices.push(["chosen", scope.clock.period({ start: start ?? first, end: end ?? last })]);
  const chosen = recent ?? (start || end ? "chosen" : "");
  const menu = select(
    { id: "range", "aria-label": "Range" },
    [...choices, ["dates", "Choose dates…"]],
    chosen,
    (value) => {
      if (value !== "dates") return scope.setRange({ last: value });
      menu.value = chosen;
      askForDates(scope);
    },
  );
  return menu;
}

function interval(scope) {
  const chosen = scope.parameter("interval");
  const fits = (name) => name === chosen || (lengthOf(name) < scope.span && scope.span / lengthOf(name) < MOST_PERIODS);
  const choices = [
    ["", `By ${intervalName(scope.automaticInterval)} (auto)`],
    ...INTERVALS.filter(fits).map((name) => [name, `By ${intervalName(name)}`]),
  ];
  return select({ id: "interval", "aria-label": "Interval" }, choices, chosen, (value) =>
    scope.change({ interval: value }),
  );
}

async function askForFilter(scope) {
  const { keys } = await scope.get("/metadata", { limit: 200 });
  if (!keys.length) return openDialog("Filter", message("This stream's documents have no metadata to filter by."));
  const chosen = new Set(scope.route.parameters.getAll("where"));
  const options = h("div.options");
  const option = (key, { value, documents }, filter = `${key}:${value}`) => {
    const onchange = ({ target }) => (target.checked ? chosen.add(filter) : chosen.delete(filter));
    const box = h("input", { type: "checkbox", checked: chosen.has(filter), onchange });
    return h("label.option", box, h("bdi", String(value)), h("small", count(documents)));
  };
  const show = (name) =>
    fill(
      options,
      keys.find(({ key }) => key === name).values.map((value) => option(name, value)),
    );
  show(keys[0].key);
  const fields = [
    field(
      "Field",
      select(
        {},
        keys.map(({ key }) => [key, key]),
        null,
        show,
      ),
    ),
    options,
    field("Another value", h("input", { name: "other", placeholder: "Write it as field:value" })),
  ];
  ask("Filter", fields, "Apply", ({ other }) => scope.change({ where: [...chosen, other.trim()] }));
}

function filters(scope) {
  const where = scope.route.parameters.getAll("where");
  const words = scope.parameter("q");
  const chip = (text, changes) =>
    h(
      "button.chip",
      { "aria-label": `Remove the filter ${text}`, onclick: () => scope.change(changes) },
      h("bdi", text),
      icon("close"),
    );
  return [
    h("button", { id: "filter", onclick: attempt(() => askForFilter(scope)) }, "Filter"),
    words && chip(`“${words}”`, { q: null }),
    where.map((filter) => chip(filter.replace(":", ": "), { where: where.filter((other) => other !== filter) })),
  ];
}

function model(scope) {
  // Topic ids belong to one model, so a topic's page cannot follow the switch.
  const { view, id } = scope.route;
  const choose = (fit) => (id ? go(scope.address(view, { fit })) : scope.change({ fit, topic: null }));
  function draw(fits) {
    const absent = scope.fit && !fits.some(([fit]) => fit === scope.fit) ? [[scope.fit, `Fit ${scope.fit}`]] : [];
    const choices = [["", "Live model"], ...fits, ...absent];
    return choices.length > 1 && select({ id: "model", "aria-label": "Model" }, choices, scope.fit, choose);
  }
  const load = async () => {
    const { fits } = await scope.get("/fits");
    return fits.filter(({ state }) => state === "done").map((fit) => [fit.id, `Fit ${fit.id}: ${fitName(fit)}`]);
  };
  return live(scope, { load, draw, polls: true });
}

const CONTROLS = { range, interval, model, filters };

export function heading(scope, title, summary, controls = Object.keys(CONTROLS)) {
  const toolbar =
    scope.stream.last &&
    h(
      "div.toolbar",
      controls.map((name) => CONTROLS[name](scope)),
    );
  return h("div.heading", h("div.title", h("h1", title), h("div.summary", summary)), toolbar);
}
