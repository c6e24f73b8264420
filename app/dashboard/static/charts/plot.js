// An element that plotly.js draws in, at whatever size the page gives it. Its colours come from charts.css.

import { h } from "../dom.js";

const library = new Promise((onload, onerror) => {
  document.head.append(h("script", { src: "assets/plotly.min.js", onload, onerror }));
});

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
    await Plotly.react(this, traces, { ...plain, font, width, height, ...layout }, this.options);
    this.ariaBusy = "false";
    this.dispatchEvent(new Event("drawn"));
  }
}
customElements.define("topictide-plot", Plot);

/** `figure(width, height)` gives plotly's traces and layout. */
export function plot(figure, options) {
  return Object.assign(h("topictide-plot", { "aria-busy": "true" }), { figure, options });
}

/** plotly reads a label as HTML, and a hover label as a template too. */
export function plainLabel(text) {
  return text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
}
