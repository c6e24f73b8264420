// A stream's webhooks, and what was sent to them.

import { h } from "../dom.js";
import { redraw } from "../route.js";
import { action, badge, copyable, field, notify, select } from "./controls.js";
import { ask, openDialog } from "./dialogs.js";
import { panel } from "./panel.js";

const STATES = {
  delivered: ["Delivered", "good"],
  failed: ["Failed", "bad"],
  pending: ["Pending"],
  cancelled: ["Cancelled"],
};

function outcome({ attempts }) {
  const last = attempts.at(-1);
  return last ? (last.error ?? `The receiver answered ${last.status}.`) : "Not tried yet.";
}

function add(scope) {
  const fields = [
    field("Address", h("input", { name: "url", type: "url", required: true, placeholder: "https://" })),
    field("Name (optional)", h("input", { name: "name" })),
    field(
      "Format",
      select({ name: "format" }, [
        ["json", "Signed JSON"],
        ["slack", "Slack message"],
      ]),
    ),
    h(
      "label.option",
      h("input", { type: "checkbox", name: "history" }),
      "Also send alerts found while loading old documents",
    ),
  ];
  const dialog = ask("Add a webhook", fields, "Add", async ({ url, name, format, history }) => {
    const { secret } = await scope.send("POST", "/webhooks", {
      url,
      name: name.trim() || null,
      format,
      history: Boolean(history),
    });
    dialog.close();
    const advice = h("p", "Keep this secret to verify the signature of each delivery. It is shown only now.");
    openDialog("Webhook added", h("div.fields", advice, copyable(secret))).addEventListener("close", redraw);
  });
}

function webhookItem(scope, { id, name, url, format, paused, gone }) {
  const path = `/webhooks/${id}`;
  async function test() {
    const delivery = await scope.send("POST", `${path}/test`);
    const arrived = delivery.state === "delivered";
    notify(
      `${arrived ? "The test arrived." : "The test did not arrive."} ${outcome(delivery)}`,
      arrived ? "done" : "failed",
    );
  }
  const pause = () => scope.send("PATCH", path, { paused: !paused }).then(redraw);
  const remove = () =>
    ask("Remove this webhook?", h("p", `${name ?? url} will get no more alerts.`), "Remove", () =>
      scope.send("DELETE", path).then(redraw),
    );
  return h(
    "li",
    h("div.named", h("b.clipped", name ?? url), paused && badge(gone ? "Gone" : "Paused", gone ? "bad" : "plain")),
    h(
      "p.hint.clipped",
      [name && url, format === "slack" ? "Slack message" : "Signed JSON"].filter(Boolean).join(" · "),
    ),
    h(
      "div.actions",
      action("Send a test", test),
      action(paused ? "Resume" : "Pause", pause, "quiet"),
      action("Remove", remove, "quiet"),
    ),
  );
}

export function webhooks(scope) {
  return panel(scope, {
    title: "Webhooks",
    tools: h("button", { onclick: () => add(scope) }, "Add a webhook"),
    load: () => scope.get("/webhooks"),
    draw: (page) =>
      page.webhooks.length
        ? h(
            "ul.alerts",
            page.webhooks.map((webhook) => webhookItem(scope, webhook)),
          )
        : h("p.hint", "None yet. Add one to hear of a burst in Slack or in your own service."),
  });
}

export function deliveries(scope, alert) {
  const load = () => Promise.all([scope.get("/deliveries", { alert }), scope.get("/webhooks")]);
  function draw([sent, receivers]) {
    if (!sent.deliveries.length) return h("p.hint", "Not sent to any webhook.");
    const item = (delivery) => {
      const webhook = receivers.webhooks.find(({ id }) => id === delivery.webhook);
      const resend = () => scope.send("POST", `/deliveries/${delivery.id}/resend`).then(redraw);
      return h(
        "li",
        h(
          "div.named",
          h("b.clipped", webhook?.name ?? webhook?.url ?? "A removed webhook"),
          badge(...STATES[delivery.state]),
        ),
        h("p.hint", `${delivery.type} · ${scope.clock.moment(delivery.created_at)} · ${outcome(delivery)}`),
        delivery.state === "failed" && h("div.actions", action("Send again", resend)),
      );
    };
    return h("ul.alerts", sent.deliveries.map(item));
  }
  return panel(scope, { title: "Deliveries", load, draw, polls: true });
}
