// Tries a sensitivity on the stored documents before it is applied.

import { fill, h } from "../dom.js";
import { counted, number, wordList } from "../format.js";
import { redraw } from "../route.js";
import { action, field, notify } from "./controls.js";
import { card } from "./panel.js";

const SHOWN = 6;

function outcome(scope, { alerts, alerts_per_day: daily, documents, complete, sensitivity }) {
  const rate = daily == null || !alerts.length ? "" : `, about ${number(daily)} a day,`;
  const read = `${complete ? "" : "the latest "}${counted(documents, "document")}`;
  const latest = alerts.toSorted((a, b) => Date.parse(b.detected_at) - Date.parse(a.detected_at)).slice(0, SHOWN);
  const item = ({ words, detected_at: detected }) =>
    h("li", h("bdi.clipped", wordList(words, 3)), h("span.hint.change", scope.clock.moment(detected)));
  return [
    h("p", `At ${sensitivity}: `, h("b", counted(alerts.length, "alert")), `${rate} in ${read}.`),
    h("ul.moves", latest.map(item)),
  ];
}

export function sensitivity(scope) {
  const current = scope.stream.settings.sensitivity;
  let chosen = current;
  const reading = h("output", String(current));
  const result = h("div.preview", { "aria-live": "polite" });
  // The scale is logarithmic, so that the default of 1 lies in the middle.
  const oninput = ({ target }) => {
    chosen = Number((10 ** target.valueAsNumber).toPrecision(2));
    reading.value = target.ariaValueText = String(chosen);
  };
  const slider = h("input", {
    type: "range",
    min: -1,
    max: 1,
    step: 0.1,
    value: Math.log10(current),
    "aria-valuetext": current,
    oninput,
  });

  const preview = async () =>
    fill(result, outcome(scope, await scope.get("/alerts/preview", { ...scope.range, sensitivity: chosen })));
  async function apply() {
    await scope.send("PUT", "", { sensitivity: chosen });
    notify(`Sensitivity is now ${chosen}. It applies to new documents.`);
    redraw();
  }
  return card(
    {
      title: "Sensitivity",
      hint: "Higher values raise more alerts. A preview replays stored documents and sends nothing.",
    },
    h(
      "div.fields",
      field(["Level ", reading], slider),
      h("div.actions", action("Preview", preview), action("Apply", apply, "quiet")),
      result,
    ),
  );
}
