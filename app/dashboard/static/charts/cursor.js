// Reading a chart over time with a pointer or the keyboard: a tooltip, a click on a period, a drag across several.

import { fill, h } from "../dom.js";

const DRAG_PIXELS = 6;
const clamp = (value, length) => Math.max(0, Math.min(length - 1, value));

/**
 * `spans` are the periods' [left, right] edges, as fractions of the width. A chart of stacked `layers` says which is
 * at a height with `layerAt`. The callbacks get a period's index and that layer's, or -1.
 */
export function cursor({ label, spans, layers = 0, layerAt, describe, highlight, pick, zoom }) {
  const marker = h("div.marker", { hidden: true });
  const tip = h("div.tip", { hidden: true, "aria-live": "polite" });
  const help = `Left and right arrows read periods${layers ? ", up and down choose a topic" : ""}.`;
  const surface = h(
    "div.surface",
    { tabindex: 0, role: "application", "aria-label": `${label}. ${help}` },
    marker,
    tip,
  );
  let [index, layer, pressed] = [spans.length - 1, -1, null];

  function show(from = index) {
    const [left, right] = [spans[Math.min(from, index)][0], spans[Math.max(from, index)][1]];
    Object.assign(marker.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
    marker.hidden = tip.hidden = false;
    fill(tip, describe(index, layer));
    const [start, end] = spans[index].map((edge) => edge * surface.clientWidth);
    const beside = start > surface.clientWidth / 2 ? start - tip.offsetWidth - 10 : end + 10;
    tip.style.left = `${clamp(beside, surface.clientWidth - tip.offsetWidth)}px`;
    highlight?.(layer);
  }

  function hide() {
    marker.hidden = tip.hidden = true;
    pressed = null;
    highlight?.(-1);
  }

  function follow({ clientX, clientY }) {
    const box = surface.getBoundingClientRect();
    index = clamp(
      spans.findLastIndex(([left]) => left <= (clientX - box.left) / box.width),
      spans.length,
    );
    layer = layerAt?.(index, (box.bottom - clientY) / box.height) ?? -1;
    show(pressed?.index);
  }

  surface.onpointermove = follow;
  surface.onpointerleave = surface.onpointercancel = surface.onblur = hide;
  surface.onpointerdown = (event) => {
    if (event.button) return;
    follow(event);
    pressed = { index, x: event.clientX };
    surface.setPointerCapture(event.pointerId);
  };
  surface.onpointerup = (event) => {
    if (!pressed) return;
    const [from, dragged] = [pressed.index, Math.abs(event.clientX - pressed.x) > DRAG_PIXELS];
    hide();
    if (dragged) zoom(Math.min(from, index), Math.max(from, index));
    // After the click that follows a tap, which would otherwise land on whatever `pick` opens.
    else setTimeout(() => pick?.(index, layer));
  };
  surface.onfocus = () => surface.matches(":focus-visible") && show();
  surface.onkeydown = (event) => {
    const across = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    const up = layers ? { ArrowDown: -1, ArrowUp: 1 }[event.key] : undefined;
    if (event.altKey || event.metaKey || !(across || up || event.key === "Enter")) return;
    event.preventDefault();
    if (event.key === "Enter") return pick?.(index, layer);
    index = clamp(index + (across ?? 0), spans.length);
    if (up) layer = clamp(layer + up, layers);
    show();
  };
  return surface;
}
