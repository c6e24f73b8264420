// The bar at the top of every page: stream, views, search and theme.

import { hasKey } from "../api.js";
import { h, icon, iconButton, refill } from "../dom.js";
import { count } from "../format.js";
import { go, streamAddress } from "../route.js";
import { select } from "./controls.js";

const TABS = ["Overview", "Topics", "Alerts", "Compare", "Documents", "Fits"];
const THEME = "topictide.theme";
const LIVE_MS = 10 * 60_000;

const root = document.documentElement;
const pulse = h("span.pulse");
root.style.colorScheme = localStorage.getItem(THEME) ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
  root.style.colorScheme = other === system ? "" : other;
  localStorage.setItem(THEME, root.style.colorScheme);
}

export function showPulse(stream, error) {
  const { pending = 0 } = stream?.documents ?? {};
  let [state, text] = ["", ""];
  if (error) [state, text] = ["lost", "Not updating"];
  else if (pending > 100) [state, text] = ["busy", `Learning ${count(pending)}`];
  else if (Date.now() - Date.parse(stream?.last) < LIVE_MS) [state, text] = ["live", "Live"];
  Object.assign(pulse, { className: `pulse ${state}`, textContent: text, title: error?.message ?? "" });
}

function search(scope) {
  const field = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": "Search documents",
    value: scope.parameter("q"),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(scope.address("documents", { q: field.value.trim() }));
  };
  return h(
    "form.search",
    { role: "search", onsubmit },
    icon("search"),
    field,
    h("kbd", { "aria-hidden": "true" }, "/"),
  );
}

function tabs(scope) {
  const tab = (name, view = name.toLowerCase()) =>
    h("a", { href: scope.address(view), "aria-current": view === scope.route.view && "page" }, name);
  return h(
    "nav",
    { "aria-label": "Views" },
    TABS.map((name) => tab(name)),
  );
}

export function drawMasthead(streams, scope) {
  const names = streams.map(({ name }) => [name, name]);
  const choices = scope ? names : [["", "Choose a stream"], ...names];
  const open = (name) => name && go(streamAddress(name));
  showPulse(scope?.stream);
  refill(
    document.getElementById("masthead"),
    h(
      "a.brand",
      { href: "#/", "aria-label": "Topictide" },
      h("img", { src: "assets/icon.svg", alt: "" }),
      h("span", "Topictide"),
    ),
    streams.length > 0 && select({ id: "stream", "aria-label": "Stream" }, choices, scope?.stream.name, open),
    scope && tabs(scope),
    h(
      "div.utilities",
      pulse,
      scope && search(scope),
      h("a.button.quiet.add", { href: "#/add", "aria-label": "Add data" }, icon("plus"), h("span", "Add data")),
      hasKey() && h("a.button.quiet", { href: "#/key" }, "Key"),
      h("a.button.quiet.reference", { href: "docs" }, "API"),
      iconButton("theme", "Switch between light and dark", switchTheme),
    ),
  );
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  document.getElementById("search")?.select();
});
