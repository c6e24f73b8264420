// An element that plotly.js draws in, at whatever size the page gives it. Its colours come from charts.css.

import { h } from "../dom.js";

// The page loads plotly.js beside the modules and the data, so it may or may not be here yet.
const library = window.Plotly ?? new Promise((resolve) => (document.getElementById("plotly").onload = resolve));

class Plot extends HTMLElement {
  #observer = new ResizeObserver(() => this.#draw());

  connectedCallback() {
    this.#observer.observe(this);
  }

  disconnectedCallback() {
    this.#observer.disconnect();
    window.Plotly?.purge(this);
  }

  async #draw() {
    await library;
    const { clientWidth: width, clientHeight: height } = this;
    if (!width) return;
    const { traces, layout } = this.figure(width, height);
    const plain = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", showlegend: false };
    const font = { family: getComputedStyle(this).fontFamily, size: 12 };
    await Plotly.react(this, traces, { ...plain, font, width, height, ...layout }, { staticPlot: true });
    this.ariaBusy = "false";
  }
}
customElements.define("topictide-plot", Plot);

/** `figure(width, height)` gives plotly's traces and layout. plotly reads labels as HTML: give it no user's text. */
export function plot(figure) {
  return Object.assign(h("topictide-plot", { "aria-busy": "true", "aria-hidden": "true" }), { figure });
}
