// First use: drop a file, or copy a command.

import { hasKey, send } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { count, counted } from "../format.js";
import { copyable, field } from "../parts/controls.js";
import { card } from "../parts/panel.js";
import { redraw, streamAddress } from "../route.js";

const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;
const REFUSALS_SHOWN = 10;
const RELEARNING = "If it holds older documents, the stream relearns in time order, which takes longer.";
const OPTIONS = [
  ["text", "Text column", "found by its name"],
  ["time", "Time column", "found by its name"],
  ["id", "Id column", "found by its name"],
  ["time_format", "Time format", "such as %d/%m/%Y"],
  ["timezone", "Time zone", "UTC"],
  ["encoding", "Encoding", "utf-8"],
];

/** A name that no stream has, so that a file joins an existing stream only when asked to. */
function nameFor(file, streams) {
  const plain = file.name
    .replace(/(\.\w+){1,2}$/, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "");
  const stem =
    plain
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[_.-]+|-+$/g, "")
      .slice(0, 56)
      .toLowerCase() || "documents";
  let name = stem;
  for (let copy = 2; streams.some((stream) => stream.name === name); copy += 1) name = `${stem}-${copy}`;
  return name;
}

function report(name, { accepted, refused, rejected, columns, notes }) {
  const chosen = (title, names, otherwise) => [h("dt", title), h("dd", [names ?? []].flat().join(", ") || otherwise)];
  const refusals = rejected
    .slice(0, REFUSALS_SHOWN)
    .map(({ index, reason }) => h("li", `Line ${count(index)}: ${reason}`));
  return [
    h("p", h("b", `${counted(accepted, "document")} accepted into ${name}.`)),
    h(
      "dl",
      chosen("Text", columns.text),
      chosen("Time", columns.time, "none, so they are dated now"),
      chosen("Metadata", columns.metadata, "none"),
    ),
    notes.map((note) => h("p.hint", note)),
    refused > 0 &&
      h(
        "div.problem",
        h("p", `${counted(refused, "row")} refused. Correct them and add the file again: nothing is loaded twice.`),
        h("ul", refusals),
      ),
    h(
      "a.button.primary",
      { href: streamAddress(name), onclick: () => location.hash === streamAddress(name) && redraw() },
      "See its topics",
    ),
  ];
}

function uploader(streams, target) {
  let file = null;
  const name = h("input", { value: target, placeholder: "A new one, named after the file", list: "streams" });
  const inputs = OPTIONS.map(([key, , placeholder]) => h("input", { name: key, placeholder }));
  const options = h(
    "details",
    h("summary", "Columns and formats"),
    h(
      "div.pair",
      OPTIONS.map(([, label], place) => field(label, inputs[place])),
    ),
  );
  const status = h("div.fields.upload", { "aria-live": "polite" });

  async function upload() {
    const stream = name.value.trim() || nameFor(file, streams);
    status.dataset.hold = "";
    try {
      if (!NAME.test(stream))
        throw new Error(`“${stream}” cannot name a stream. Use up to 64 letters, digits, _, . and -.`);
      const wait = streams.some((other) => other.name === stream && other.last) && h("p.hint", RELEARNING);
      fill(status, h("p", `Reading ${file.name}…`), h("progress", { "aria-label": "Reading" }), wait);
      const choices = Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
      fill(status, report(stream, await send("POST", `/${stream}/files`, file, { name: file.name, ...choices })));
      name.value = stream;
      status.querySelector("a").focus();
    } catch (error) {
      options.open ||= error.status === 422;
      fill(status, h("p.problem", error.message), h("button.primary", { onclick: upload }, `Try ${file.name} again`));
    }
  }

  function take(files) {
    if (files.length > 1)
      fill(status, h("p.problem", `That is ${files.length} files. Add one at a time, or use topictide load.`));
    if (files.length !== 1) return;
    [file] = files;
    picker.value = "";
    upload();
  }

  const picker = h("input.unseen", { type: "file", onchange: () => take([...picker.files]) });
  const zone = h(
    "label.drop",
    picker,
    icon("upload"),
    h("b", "Drop a file here, or choose one"),
    h("span.hint", "CSV, Excel, JSON Lines or Parquet, with a text and a date in each row"),
  );
  const known = h(
    "datalist",
    { id: "streams" },
    streams.map((stream) => h("option", { value: stream.name })),
  );
  return { take, zone, content: h("div.fields", field("Stream", name), known, zone, status, options) };
}

function curl(stream) {
  const address = new URL(`v1/streams/${stream}/documents`, `${location.origin}${location.pathname}`);
  const key = hasKey() ? '  -H "Authorization: Bearer $TOPICTIDE_KEY" \\\n' : "";
  return `curl ${address} \\\n${key}  -H 'Content-Type: application/json' \\\n  -d '{"text": "Harbour closed as the storm reaches the coast"}'`;
}

export function addView(streams, target) {
  const { take, zone, content } = uploader(streams, target);
  const ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  const ondragleave = () => zone.classList.remove("over");
  const ondrop = (event) => {
    event.preventDefault();
    ondragleave();
    take([...event.dataTransfer.files]);
  };
  const title = target ? `${target} has no documents yet` : streams.length ? "Add data" : "See what your text is about";
  return h(
    "div.welcome",
    { ondragover, ondragleave, ondrop },
    h("h1", title),
    h(
      "p.lead",
      "Topictide learns the topics of dated text, shows how they rise and fall, and tells you when one bursts.",
    ),
    card({ title: "Load a file" }, content),
    card(
      { title: "Or send documents as they happen", tools: h("a", { href: "docs" }, "API reference") },
      copyable(curl(target ?? "news")),
    ),
  );
}
