// Typed text in the font. Until the font is rebuilt, the glyphs' pictures stand in, so an edit shows at once.

import { $, element, onPress, press } from "./dom.js";
import { on, pictureOf, select, state } from "./store.js";
import { word } from "./words.js";

const OPENING = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。";
const OPENING_GLYPHS = 40; // shown instead, if the font lacks the poem
const LANGUAGES = { sc: "zh-Hans", tc: "zh-Hant", jp: "ja" };

let loaded = { version: null, face: null, characters: new Set() };

async function loadFont() {
  const { font } = state.overview;
  if (!font || font.version === loaded.version) return;
  loaded.version = font.version;
  const data = await (await fetch(`/fonts/${encodeURIComponent(font.file)}`)).arrayBuffer();
  const face = await new FontFace("Specimen", data).load();
  document.fonts.clear();
  document.fonts.add(face);
  loaded = { version: font.version, face, characters: new Set(font.characters) };
}

/** Other glyphs than hanzi need the font's widths and vertical forms, so only their edits are pictured. */
function isPictured(glyph) {
  const isCurrent = state.overview.font?.isCurrent && loaded.face;
  const isNew = !loaded.characters.has(glyph.char);
  return !isCurrent && (isNew || glyph.origin === "edited" || /\p{Ideographic}/u.test(glyph.char));
}

function letter(char) {
  if (/\s/.test(char)) return char;
  const glyph = state.glyphs.get(char);
  const span = element("span", { textContent: char, onclick: () => select("glyphs", char) });
  if (glyph && isPictured(glyph)) {
    span.append(element("img", { src: pictureOf(glyph), alt: "", loading: "lazy" }));
    span.className = "pictured";
  } else if (!loaded.characters.has(char)) {
    Object.assign(span, { className: "lacking", title: word("lacking") });
  }
  span.classList.toggle("doubtful", Boolean(glyph?.isDoubtful));
  return span;
}

function highlight() {
  for (const span of $("specimen").children) span.classList.toggle("selected", span.textContent === state.key);
}

function set() {
  if (!state.overview) return;
  $("specimen").lang = LANGUAGES[state.overview.region];
  $("specimen").replaceChildren();
  for (const char of $("text").value) $("specimen").append(letter(char));
  highlight();
}

function opening() {
  const hasPoem = [...OPENING.replace(/\p{P}/gu, "")].every((char) => state.glyphs.has(char));
  return hasPoem ? OPENING : [...state.glyphs.keys()].slice(0, OPENING_GLYPHS).join("");
}

function turn(direction) {
  press($("direction"), direction);
  $("proof").className = direction;
  $("proof").style.height = "";
}

function resize() {
  $("specimen").style.fontSize = `${$("size").value}px`;
  $("size-shown").value = `${$("size").value} px`;
}

$("text").oninput = () => {
  sessionStorage.text = $("text").value;
  set();
};
$("size").oninput = resize;
onPress($("direction"), turn);
on("selection", highlight);
on("language", set);
on("overview", async () => {
  sessionStorage.text ??= opening();
  if (!$("text").value) $("text").value = sessionStorage.text;
  await loadFont().finally(set);
});
turn("across");
resize();
