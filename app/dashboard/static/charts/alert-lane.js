// Alerts as marks above a chart. The strongest are named, as many as there is room for.

import { h } from "../dom.js";
import { wordList } from "../format.js";

const MARK_PIXELS = 14;
const NAME_PIXELS = 104;

/** `alerts` come strongest first. */
export function alertLane(axis, alerts) {
  const { scope } = axis;
  const lane = h("div.lane", { role: "group", "aria-label": "Alerts" });

  function draw(width) {
    const [marked, named, marks] = [[], [], []];
    const isFree = (taken, x, room) => taken.every((other) => Math.abs(other - x) >= room);
    for (const alert of alerts) {
      const x = width * axis.fraction(scope.clock.wall(alert.detected_at));
      if (!(x >= 0 && x <= width) || !isFree(marked, x, MARK_PIXELS)) continue;
      marked.push(x);
      const centre = Math.max(NAME_PIXELS / 2 - 40, Math.min(width - NAME_PIXELS / 2 + 14, x));
      const hasName = isFree(named, centre, NAME_PIXELS) && named.push(centre);
      const title = `Alert: ${wordList(alert.words, 4)} (${scope.clock.moment(alert.detected_at)})`;
      // Only named marks are tab stops: the list of alerts has them all.
      const attributes = {
        href: scope.address(`alerts/${alert.id}`),
        title,
        "aria-label": title,
        tabindex: !hasName && -1,
      };
      const name =
        hasName && h("bdi", { style: { translate: `calc(${centre - x}px - 50%)` } }, wordList(alert.words, 2));
      marks.push([x, h(hasName ? "a.named" : "a", { ...attributes, style: { left: `${x}px` } }, name)]);
    }
    lane.replaceChildren(...marks.sort(([a], [b]) => a - b).map(([, mark]) => mark));
  }

  new ResizeObserver(() => draw(lane.clientWidth)).observe(lane);
  return lane;
}
