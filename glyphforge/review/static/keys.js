// Keyboard shortcuts. Most press a button, so they do nothing while it is disabled or out of sight.

import { $, element } from "./dom.js";
import { arm, widen } from "./easel.js";
import { move, showView } from "./grid.js";
import { on, state } from "./store.js";
import { word } from "./words.js";

const COMMAND = /Mac/.test(navigator.platform) ? "⌘" : "Ctrl";
const HELP = {
  "← → ↑ ↓": "helpMove",
  A: "helpAccept",
  "D, 1 – 6": "helpDraw",
  "B, E, [ ]": "helpPaint",
  U: "helpUpload",
  R: "helpRevert",
  "K, X, L": "helpSample",
  S: "helpSwitch",
  "T, /, Esc": "helpType",
  [`${COMMAND} Z, ${COMMAND} ⇧ Z`]: "helpUndo",
  [`${COMMAND} Enter`]: "rebuild",
  "?": "keys",
};
const REPEATING = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(0, -1),
  arrowdown: () => move(0, 1),
  "[": () => widen(-2),
  "]": () => widen(2),
};
const SINGLE = {
  s: () => showView(state.view === "glyphs" ? "samples" : "glyphs"),
  t: () => $("text").focus(),
  l: () => $("label").focus(),
  "/": () => $("search").select(),
  "?": () => $("keys").togglePopover(),
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("textarea, input:not([type=range])");
  const pressing = (button) => button && (() => button.click());
  if (event.ctrlKey || event.metaKey) {
    if (key === "enter") return pressing($("rebuild"));
    return key === "z" && !isTyping && pressing($(event.shiftKey ? "redo" : "undo"));
  }
  if (isTyping || event.altKey || (key.startsWith("arrow") && event.target.matches("input"))) return null;
  if (event.repeat) return REPEATING[key];
  const isVisible = (button) => button?.offsetParent;
  const buttons = [...document.querySelectorAll("[data-key]")].filter((button) => button.dataset.key.toLowerCase() === key);
  return REPEATING[key] ?? SINGLE[key] ?? pressing([...buttons, $("candidates").children[key - 1]].find(isVisible));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || !state.overview) return;
  if (event.key === "Escape") {
    arm(null);
    $("grid").focus();
  } else {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
});

on("language", () => {
  const line = ([keys, name]) => [element("dt", {}, keys), element("dd", {}, word(name))];
  $("keys").replaceChildren(...Object.entries(HELP).flatMap(line));
});
