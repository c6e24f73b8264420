// Time as a stream's own clock shows it. A "wall" time is that reading, as milliseconds of a UTC date.

const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;
const UNITS = {
  m: [MINUTE, "minute"],
  h: [60 * MINUTE, "hour"],
  d: [DAY, "day"],
  w: [7 * DAY, "week"],
  mo: [30.44 * DAY, "month"],
  y: [365.25 * DAY, "year"],
};
export const INTERVALS = [
  "1m",
  "5m",
  "15m",
  "1h",
  "3h",
  "6h",
  "1d",
  "2d",
  "1w",
  "2w",
  "1mo",
  "2mo",
  "3mo",
  "6mo",
  "1y",
  "2y",
  "5y",
  "10y",
  "20y",
  "50y",
];

function parts(interval) {
  const [, many = 1, unit = "d"] = /^(\d+)(mo|[mhdwy])$/.exec(interval) ?? [];
  return [Number(many), ...UNITS[unit]];
}

export function lengthOf(interval) {
  const [many, length] = parts(interval);
  return many * length;
}

/** "week", or "5 years". */
export function intervalName(interval) {
  const [many, , noun] = parts(interval);
  return many === 1 ? noun : `${many} ${noun}s`;
}

export const wallText = (wall) => new Date(wall).toISOString().slice(0, 19);

const style = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const YEARS = style({ year: "numeric" });
const MONTHS = style({ year: "numeric", month: "short" });
const DAYS = style({ year: "numeric", month: "short", day: "numeric" });
const MINUTES = style({ year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

export class Clock {
  #reading;

  constructor(timeZone) {
    const fields = { year: "numeric", month: "numeric", day: "numeric", hour: "numeric", minute: "numeric" };
    this.#reading = new Intl.DateTimeFormat("en-GB", { timeZone, ...fields, second: "numeric" });
  }

  /** An instant with no offset is on this clock already. NaN if it is no time at all. */
  wall(instant) {
    if (!/T.*(Z|[+-]\d\d:\d\d)$/.test(instant)) return Date.parse(instant.includes("T") ? `${instant}Z` : instant);
    const moment = Date.parse(instant);
    if (Number.isNaN(moment)) return NaN;
    const [day, month, year, ...time] = this.#reading.format(moment).match(/\d+/g).map(Number);
    return new Date(Date.UTC(2000, 0, 1, ...time)).setUTCFullYear(year, month - 1, day);
  }

  moment(instant) {
    const wall = this.wall(instant);
    return (wall % DAY ? MINUTES : DAYS).format(wall);
  }

  /** From `start` up to but not including `end`, no more precisely than it takes: "Mar 2011", "1900–1909". */
  period({ start, end }) {
    const [from, to] = [this.wall(start), this.wall(end)];
    if (!(from < to)) return `${start} to ${end}`;
    const bothEnd = (ending) => [from, to].every((wall) => wallText(wall).endsWith(ending));
    if (bothEnd("-01-01T00:00:00")) return YEARS.formatRange(from, to - 1);
    if (bothEnd("-01T00:00:00")) return MONTHS.formatRange(from, to - 1);
    return bothEnd("T00:00:00") || to - from > 3 * DAY ? DAYS.formatRange(from, to - 1) : MINUTES.formatRange(from, to);
  }
}
