// Modal dialogs. The browser traps the focus, closes them on Escape and hands the focus back.

import { h, iconButton } from "../dom.js";
import { form } from "./controls.js";

/** `kind` is "box", in the middle of the page, or "drawer", at its side. */
export function openDialog(title, content, kind = "box") {
  const dialog = h(
    `dialog.${kind}`,
    { "aria-labelledby": "dialog-title", closedby: "any", onclose: () => dialog.remove() },
    h(
      "header",
      h("h2", { id: "dialog-title" }, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input, select")?.focus();
  return dialog;
}

/** A form in a dialog, which closes once `submit` has succeeded. */
export function ask(title, fields, label, submit) {
  const dialog = openDialog(
    title,
    form(fields, label, async (values) => {
      await submit(values);
      dialog.close();
    }),
  );
  return dialog;
}
