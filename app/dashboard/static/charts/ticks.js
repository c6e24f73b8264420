// Round numbers and round dates for axes.

import { DAY, INTERVALS, lengthOf } from "../time.js";

const STEPS = [...INTERVALS, "30m", "12h", "100y", "200y", "500y"].sort((a, b) => lengthOf(a) - lengthOf(b));
const A_MONDAY = 4 * DAY;

/** The largest of 1, 2, 5, 10, 20 and so on, or of their tenths and hundredths, that is at most `most`. */
export function roundBelow(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((step) => step * power <= most) ?? 1);
}

function dateStyle(step, span) {
  const [day, time] = [
    { day: "numeric", month: "short" },
    { hour: "2-digit", minute: "2-digit" },
  ];
  if (step >= lengthOf("1y")) return { year: "numeric" };
  if (step >= lengthOf("1mo")) return { year: "numeric", month: "short" };
  if (step >= DAY) return day;
  return span > DAY ? { ...day, ...time } : time;
}

/** About `most` round wall times from `start` to `end`, each as { wall, text }. */
export function dateTicks(start, end, most) {
  const step = lengthOf(STEPS.find((name) => (end - start) / lengthOf(name) <= most) ?? STEPS.at(-1));
  const months = Math.round(step / lengthOf("1mo"));
  const nth = (place) => (months ? new Date(0).setUTCFullYear(0, place * months) : A_MONDAY + place * step);
  const style = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...dateStyle(step, end - start) });
  const ticks = [];
  let place = Math.floor(months ? (12 * new Date(start).getUTCFullYear()) / months : (start - A_MONDAY) / step);
  for (; nth(place) <= end; place += 1) ticks.push({ wall: nth(place), text: style.format(nth(place)) });
  return ticks.filter(({ wall }) => wall >= start);
}
