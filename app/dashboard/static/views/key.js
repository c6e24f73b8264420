// Asks for a bearer key.

import { hasKey, listStreams, setKey } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../parts/controls.js";
import { go } from "../route.js";

/** `refusal` says what was wrong with the key in use. */
export function keyView(refusal) {
  const input = h("input", {
    name: "key",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
  });
  async function submit({ key }) {
    if (/[^ -~]/.test(key.trim())) throw new Error("The key has characters that no key has. Copy it again.");
    setKey(key.trim());
    await listStreams();
    go(location.hash === "#/key" ? "#/" : location.hash);
  }
  return h(
    "div.welcome.narrow",
    h("h1", hasKey() ? "Use another key" : "This service needs a key"),
    h("p.lead", refusal || "Whoever runs the service can give you one."),
    h("section.card", form(field("Key", input, "Kept in this tab only, until you close it."), "Continue", submit)),
  );
}
