// Numbers and words as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (value) => whole.format(value);
export const compact = (value) => value.toLocaleString("en", { notation: "compact" });
export const number = (value) => (value == null ? "–" : short.format(value));
export const counted = (value, noun) => `${count(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const wordList = (words, most) =>
  words
    .slice(0, most)
    .map(({ word }) => word)
    .join(", ");

export function percent(share) {
  if (share == null) return "–";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share === 0 || share >= 0.0995 ? 0 : 1)}%`;
}

export function fitName({ model, topics }) {
  const name = model.toUpperCase().replace(/^.(?=DTM)/, (letter) => letter.toLowerCase());
  return topics === "auto" ? name : `${name}, ${counted(topics, "topic")}`;
}
