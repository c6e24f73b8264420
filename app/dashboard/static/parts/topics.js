// Topics as links.

import { h } from "../dom.js";
import { badge } from "./controls.js";

export const NO_TOPICS = "No clear topics yet. They appear within about 200 documents.";

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });

export function topicLink(scope, { id, label }, changes) {
  const href = scope.address(`topics/${id}`, changes);
  return h("a.topic", { href, title: label }, swatch(scope.colours.of(id)), h("bdi", label));
}

export function topicBadges({ status, muted }) {
  return [status === "dormant" && badge("Dormant"), muted && badge("Muted")];
}
