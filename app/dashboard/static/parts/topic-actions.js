// Changes to a topic of the live model: rename, merge, mute, and ignore a word.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { go, redraw } from "../route.js";
import { action, field, notify } from "./controls.js";
import { ask } from "./dialogs.js";
import { swatch } from "./topics.js";

function rename(scope, { id, label }) {
  const input = h("input", { name: "label", value: label });
  ask(
    "Rename topic",
    field("Name", input, "Leave it empty to name the topic after its words again."),
    "Rename",
    async (values) => {
      await scope.send("PATCH", `/topics/${id}`, { label: values.label.trim() || null });
      redraw();
    },
  );
  input.select();
}

async function merge(scope, topic) {
  const options = h("div.options");
  const search = h("input", { type: "search", oninput: () => show().catch((error) => fill(options, error.message)) });
  const option = ({ id, label, documents }) =>
    h(
      "label.option",
      h("input", { type: "radio", name: "into", value: id }),
      swatch(scope.colours.of(id)),
      h("bdi", label),
      h("small", count(documents)),
    );

  async function show() {
    const asked = search.value;
    const { topics } = await scope.get("/topics", { search: asked.trim(), words: 0, limit: 30 });
    const others = topics.filter(({ id }) => id !== 0 && id !== topic.id);
    if (asked === search.value)
      fill(options, others.length ? others.map(option) : h("p.hint", "No other topic matches."));
  }
  await show();
  const warning = h(
    "p.hint",
    `All documents of “${topic.label}”, past and future, will count under the topic you choose. This cannot be undone.`,
  );
  ask("Merge into another topic", [field("Find a topic", search), options, warning], "Merge", async ({ into }) => {
    if (!into) throw new Error("Choose the topic to merge into.");
    await scope.send("POST", `/topics/${topic.id}/merge`, { into: Number(into) });
    go(scope.address(`topics/${into}`));
  });
}

async function mute(scope, { id, muted }) {
  await scope.send("PATCH", `/topics/${id}`, { muted: !muted });
  notify(muted ? "Unmuted." : "Muted: it leaves the overview's chart, and its alerts are not sent.");
  redraw();
}

export function topicActions(scope, topic) {
  return [
    h("button", { onclick: () => rename(scope, topic) }, "Rename"),
    action("Merge", () => merge(scope, topic)),
    action(topic.muted ? "Unmute" : "Mute", () => mute(scope, topic)),
  ];
}

/** Reads the list afresh, so that another person's additions are kept. */
export async function setIgnored(scope, word, isIgnored) {
  const others = (await scope.get("")).settings.stop_words.filter((other) => other !== word);
  await scope.send("PUT", "", { stop_words: isIgnored ? [...others, word] : others });
  notify(isIgnored ? `“${word}” is now ignored in every topic.` : `“${word}” counts again from now on.`);
  redraw();
}
