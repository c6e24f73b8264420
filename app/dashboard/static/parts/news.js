// Announces an alert that opens while a stream is being watched, whichever view is showing.

import { h } from "../dom.js";
import { alertTitle } from "./alerts.js";
import { notify } from "./controls.js";

let known = {};

export async function announceNewAlert(scope) {
  const { name, revision } = scope.stream;
  if (known.name === name && known.revision === revision) return;
  const [alert] = (await scope.get("/alerts", { limit: 1, examples: 0 })).alerts;
  if (known.name === name && alert?.id > known.id && !alert.history && !alert.muted) {
    notify(["New alert: ", h("a", { href: scope.address(`alerts/${alert.id}`) }, alertTitle(alert))], "news");
  }
  known = { name, revision, id: alert?.id ?? 0 };
}
