// Draws the view that the address names, and keeps it up to date.

import * as api from "./api.js";
import { loadPlotly } from "./charts/plot.js";
import { fill, h, refill } from "./dom.js";
import { drawMasthead, showPulse } from "./parts/masthead.js";
import { announceNewAlert } from "./parts/news.js";
import { failure, message } from "./parts/panel.js";
import { currentRoute, redraw, streamAddress } from "./route.js";
import { Scope } from "./scope.js";
import { addView } from "./views/add.js";
import { alertView } from "./views/alert.js";
import { alertsView } from "./views/alerts.js";
import { compareView } from "./views/compare.js";
import { documentsView } from "./views/documents.js";
import { fitsView } from "./views/fits.js";
import { keyView } from "./views/key.js";
import { overview } from "./views/overview.js";
import { topicView } from "./views/topic.js";
import { topicsView } from "./views/topics.js";

const VIEWS = new Map([
  ["overview", overview],
  ["topics", topicsView],
  ["topics/", topicView],
  ["alerts", alertsView],
  ["alerts/", alertView],
  ["compare", compareView],
  ["documents", documentsView],
  ["fits", fitsView],
]);
const LAST_STREAM = "topictide.stream";
const POLL_MS = 2000;
// The old view stays this long for the new one's data, so that a quick change does not flash placeholders.
const PATIENCE_MS = 250;

const main = document.getElementById("view");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let shown = {};
let turns = 0;

async function build(route) {
  if (route.section === "key") return { streams: [], content: keyView() };
  const streams = await api.listStreams();
  if (route.section === "add" || !streams.length) {
    return { streams, content: addView(streams), awaitsStreams: route.section !== "add" };
  }
  if (!route.stream) {
    const { name } = streams.find((stream) => stream.name === localStorage.getItem(LAST_STREAM)) ?? streams[0];
    history.replaceState(null, "", streamAddress(name));
    route = currentRoute();
  }
  const stream = streams.find(({ name }) => name === route.stream);
  const view = VIEWS.get(route.id ? `${route.view}/` : route.view);
  if (!stream || !view) {
    const what = stream ? "There is no such page." : `There is no stream named ${route.stream}.`;
    return { streams, content: message(what, h("a", { href: "#/" }, "Go to the overview")) };
  }
  localStorage.setItem(LAST_STREAM, stream.name);
  const scope = new Scope(stream, route);
  const drawing = scope.prepare().then(() => view(scope, streams));
  return { streams, scope, content: await drawing.catch((error) => failure(error, redraw)) };
}

function failed(error) {
  return {
    streams: [],
    content: [401, 403].includes(error.status) ? keyView(api.hasKey() && error.message) : failure(error, redraw),
  };
}

async function render() {
  const turn = ++turns;
  main.ariaBusy = "true";
  const page = await build(currentRoute()).catch(failed);
  await Promise.race([Promise.all(page.scope?.panels.map((panel) => panel.loading) ?? []), pause(PATIENCE_MS)]);
  if (turn !== turns) return;

  const { path } = currentRoute();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  drawMasthead(page.streams, page.scope);
  if (path === shown.path) refill(main, page.content);
  else {
    fill(main, page.content);
    scrollTo(0, 0);
    if (shown.path !== undefined) main.focus({ preventScroll: true });
  }
  main.querySelector("[autofocus]")?.focus();
  document.title = [main.querySelector("h1")?.textContent, "Topictide"].filter(Boolean).join(" · ");
  shown = { ...page, path };
  main.ariaBusy = "false";
}

async function update({ scope, awaitsStreams }) {
  const isHeld = main.querySelector("[data-hold]"); // the report on a dropped file stays until it has been read
  if (awaitsStreams && !isHeld && (await api.listStreams()).length) redraw();
  if (!scope) return;
  const before = scope.stream;
  scope.stream = await scope.get("");
  showPulse(scope.stream);
  if (!before.last && scope.stream.last && !isHeld) redraw();
  else await Promise.all([announceNewAlert(scope), ...scope.panels.map((panel) => panel.update())]);
}

/** A revoked key or a deleted stream ends the view. Any other fault may pass. */
function interrupted(error) {
  if ([401, 404].includes(error.status)) redraw();
  else showPulse(null, error);
}

async function keepUpToDate() {
  for (let took = 0; ;) {
    await pause(Math.max(POLL_MS, 5 * took)); // a slow service is asked less often
    if (!document.querySelector("[aria-busy=true]")) loadPlotly(); // for the next view, while this one is being read
    const began = performance.now();
    if (!document.hidden) await update(shown).catch(interrupted);
    took = Math.min(performance.now() - began, 5000);
  }
}

if (currentRoute().view !== "overview") loadPlotly(); // beside the data, not after it
addEventListener("hashchange", render);
render().then(keepUpToDate);
