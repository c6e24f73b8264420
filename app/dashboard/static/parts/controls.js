// Buttons, menus and forms that report their own progress and failure.

import { h } from "../dom.js";

export function notify(text, kind = "done") {
  const notice = h(`p.notice.${kind}`, text);
  document.getElementById("notices").append(notice);
  setTimeout(() => notice.remove(), kind === "done" ? 4000 : 10_000);
}

/** Runs `work` unless the control is at work already. It stays enabled, as a disabled control drops the focus. */
async function busyWhile(control, work, report) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    control.ariaBusy = null;
  }
}

/** A click handler that shows a failure as a notice. */
export const attempt = (work) => (event) => busyWhile(event.currentTarget, work, (text) => notify(text, "failed"));

export function action(label, work, kind = "plain") {
  return h(`button.${kind}`, { type: "button", onclick: attempt(work) }, label);
}

/** `submit` gets the fields' values by name. */
export function form(fields, label, submit) {
  const problem = h("p.problem", { role: "alert" });
  const button = h("button.primary", label);
  const onsubmit = (event) => {
    event.preventDefault();
    problem.textContent = "";
    const values = Object.fromEntries(new FormData(event.target));
    busyWhile(
      button,
      () => submit(values),
      (text) => (problem.textContent = text),
    );
  };
  return h("form.fields", { onsubmit }, fields, problem, button);
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** `choices` are [value, label] pairs. */
export function select(attributes, choices, chosen, choose) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === (chosen ?? "") }, label));
  return h("select", { ...attributes, onchange: choose && ((event) => choose(event.target.value)) }, options);
}

/** A few choices side by side, kept in a parameter of the address. The first is the default. */
export function switcher(scope, name, choices) {
  const chosen = scope.parameter(name) ?? "";
  const option = ([value, label]) =>
    h("button", { "aria-pressed": String(value === chosen), onclick: () => scope.change({ [name]: value }) }, label);
  return h("div.switcher", { role: "group", "aria-label": name }, choices.map(option));
}

export function copyable(text) {
  const code = h("pre", { tabindex: 0 }, text);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    if (!navigator.clipboard) return notify("Selected. Copy it with your keyboard."); // plain HTTP has no clipboard
    await navigator.clipboard.writeText(text);
    notify("Copied.");
  };
  return h("div.copyable", code, action("Copy", copy));
}

export const badge = (text, kind = "plain") => h(`span.badge.${kind}`, text);
