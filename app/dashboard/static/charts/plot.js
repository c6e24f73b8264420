// An element that plotly.js draws in, at whatever size the page gives it. Its colours come from charts.css.

import { fill, h } from "../dom.js";
import { message } from "../parts/panel.js";

let library = null;

/** plotly.js takes longer to start than the whole overview takes to draw, so the page does not begin with it. */
export function loadPlotly() {
  return (library ??= new Promise((onload) => {
    const onerror = () => {
      library = null;
      onload();
    };
    document.head.append(h("script", { src: "assets/plotly.min.js", onload, onerror }));
  }));
}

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
    await loadPlotly();
    const { clientWidth: width, clientHeight: height } = this;
    if (!width) return;
    const { traces, layout } = this.figure;
    const plain = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", showlegend: false };
    const font = { family: getComputedStyle(this).fontFamily, size: 12 };
    if (!window.Plotly) fill(this, message("The chart could not be loaded. Reload the page."));
    else await Plotly.react(this, traces, { ...plain, font, width, height, ...layout }, { staticPlot: true });
    this.ariaBusy = "false";
  }
}
customElements.define("topictide-plot", Plot);

/** It reaches beyond its parent by `layout.margin`. plotly reads labels as HTML: give it no user's text. */
export function plot(traces, layout) {
  const { t, r, b, l } = layout.margin;
  const style = { inset: `${-t}px ${-r}px ${-b}px ${-l}px` };
  const figure = { traces, layout: { ...layout, margin: { t, r, b, l, pad: 0, autoexpand: false } } };
  return Object.assign(h("topictide-plot", { "aria-busy": "true", "aria-hidden": "true", style }), { figure });
}
