// What a view looks at: one stream, narrowed by the parameters in the address.

import * as api from "./api.js";
import { TopicColours } from "./colours.js";
import { go, streamAddress } from "./route.js";
import { Clock, INTERVALS, lengthOf, wallText } from "./time.js";

const CARRIED = ["start", "end", "last", "interval", "where", "q", "fit"];
const FEWEST_SLICES = 8;

export class Scope {
  /** Panels register here, so that live updates reach them. */
  panels = [];
  #shared = null;
  #fitInterval;

  constructor(stream, route) {
    this.stream = stream;
    this.route = route;
    this.fit = this.parameter("fit");
    this.clock = new Clock(stream.settings.timezone);
    this.colours = new TopicColours(stream.name, this.fit);
  }

  parameter(name) {
    return this.route.parameters.get(name);
  }

  get(path, parameters) {
    return api.get(`/${this.stream.name}${path}`, parameters);
  }

  /** For an answer that several panels draw from. It is fetched once for each revision of the stream. */
  shared(path, parameters) {
    const key = JSON.stringify([this.stream.revision, path, parameters]);
    if (this.#shared?.key !== key) {
      this.#shared = { key, answer: this.get(path, parameters) };
      this.#shared.answer.catch(() => (this.#shared = null));
    }
    return this.#shared.answer;
  }

  send(method, path, body) {
    return api.send(method, `/${this.stream.name}${path}`, body);
  }

  download(path, parameters, extension = "csv") {
    const name = `${this.stream.name}${path.replaceAll("/", "-")}.${extension}`;
    return api.download(`/${this.stream.name}${path}`, parameters, name);
  }

  /** `last` counts back from the latest document, so it follows a live stream and also suits an archive. */
  get range() {
    const last = this.parameter("last");
    if (!last || !this.stream.last) return { start: this.parameter("start"), end: this.parameter("end") };
    return { start: wallText(this.clock.wall(this.stream.last) - lengthOf(last)), end: null };
  }

  get selection() {
    return { ...this.range, where: this.route.parameters.getAll("where"), q: this.parameter("q"), fit: this.fit };
  }

  /** The length of the range, in milliseconds. */
  get span() {
    const { start, end } = this.range;
    return this.stream.last
      ? this.clock.wall(end ?? this.stream.last) - this.clock.wall(start ?? this.stream.first)
      : 0;
  }

  /** The finest interval that cuts `span` into at most so many periods, and is no shorter than `finest`. */
  intervalFor(periods, span = this.span, finest = this.#finest) {
    const longer = INTERVALS.filter((interval) => lengthOf(interval) > lengthOf(finest));
    return [finest, ...longer].find((interval) => lengthOf(interval) >= span / periods) ?? longer.at(-1) ?? finest;
  }

  /** Periods shorter than a slice are mostly noise, unless the range has too few slices to chart. */
  get #finest() {
    const { slice } = this.stream.settings;
    return this.span >= FEWEST_SLICES * lengthOf(slice) ? slice : this.intervalFor(40, this.span, INTERVALS[0]);
  }

  /** An interval for words, which a model keeps only by slice or, if it is a fit, by its own period. */
  wordInterval(periods, span = this.span) {
    return this.intervalFor(periods, span, this.#fitInterval ?? this.stream.settings.slice);
  }

  /** Looks the chosen fit up. If there is no such fit, each panel says so. */
  async prepare() {
    const fit = this.fit && (await this.get(`/fits/${encodeURIComponent(this.fit)}`).catch(() => null));
    this.#fitInterval = fit?.interval;
  }

  get automaticInterval() {
    return this.intervalFor(innerWidth < 700 ? 75 : 110);
  }

  get interval() {
    return this.parameter("interval") ?? this.automaticInterval;
  }

  /** The parameters of a series over time. */
  get series() {
    return { ...this.selection, interval: this.interval };
  }

  /** The address of another view of the same selection. */
  address(view, changes = {}) {
    return this.#address(view, CARRIED, changes);
  }

  /** Goes to this view with some parameters changed. */
  change(changes) {
    const { view, id, parameters } = this.route;
    go(this.#address(id ? `${view}/${id}` : view, [...parameters.keys()], changes));
  }

  setRange({ start = null, end = null, last = null }) {
    this.change({ start, end, last, interval: null });
  }

  #address(view, names, changes) {
    const kept = Object.fromEntries(names.map((name) => [name, this.route.parameters.getAll(name)]));
    return streamAddress(this.stream.name, view, { ...kept, ...changes });
  }
}
