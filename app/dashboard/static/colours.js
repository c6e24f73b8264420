// A topic takes a colour when this browser first shows it, and keeps it. Deriving colours from ids instead would
// often give two of a chart's topics, out of thousands, the same one.

// Mid tones: each stands out on both themes' backgrounds, and carries dark text.
export const PALETTE = [
  "#5b9bd5",
  "#f2a65a",
  "#5fbfa8",
  "#e57f84",
  "#a68fd6",
  "#e3c454",
  "#86b862",
  "#e08fbe",
  "#62c3e0",
  "#c49a76",
  "#8a9ce8",
  "#ee8f68",
  "#b4c95e",
  "#4aa6ad",
  "#c887d1",
  "#f0b3a4",
  "#9ccfa0",
  "#a9c4ec",
  "#cf9f45",
  "#c9b3e6",
  "#69ad86",
  "#c98594",
  "#93d5d2",
  "#b3ad7d",
];
export const NEUTRAL = "#9aa5ad";

export class TopicColours {
  #name;
  #taken;

  constructor(stream, fit) {
    this.#name = `topictide.colours.${stream}.${fit ?? ""}`;
    this.#taken = JSON.parse(localStorage.getItem(this.#name)) ?? {};
  }

  /** Gives topics that will be seen together different colours, as far as their earlier ones allow. */
  share(ids) {
    const fresh = ids.filter((id) => id && !(id in this.#taken));
    if (!fresh.length) return;
    Object.assign(this.#taken, JSON.parse(localStorage.getItem(this.#name))); // another tab may have added some
    const uses = PALETTE.map(() => 0);
    for (const place of Object.values(this.#taken)) uses[place] += 1;
    for (const id of ids) if (id in this.#taken) uses[this.#taken[id]] += 1e6;
    for (const id of fresh) uses[(this.#taken[id] ??= uses.indexOf(Math.min(...uses)))] += 1e6;
    localStorage.setItem(this.#name, JSON.stringify(this.#taken));
  }

  of(id) {
    this.share([id]);
    return id ? PALETTE[this.#taken[id]] : NEUTRAL;
  }
}
