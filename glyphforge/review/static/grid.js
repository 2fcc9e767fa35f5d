// Every glyph or sample, doubtful ones first. Only the rows in sight exist, so any number scrolls alike.

import { $, element, face, onPress, press } from "./dom.js";
import { on, pictureOf, select, sourceOf, state } from "./store.js";
import { word } from "./words.js";

const LEAST_WIDTH = 132;
const ROW = 100;
const GAP = 8;
const SPARE_ROWS = 2;
const SETTLE_MS = 80; // pictures wait this long while the scrollbar is dragged
const BADGES = { doubtful: "●", rejected: "●", edited: "✓", kept: "✓", relabelled: "✓", excluded: "✕" };
const from = (origin) => (glyph) => glyph.origin === origin;
const FILTERS = {
  glyphs: {
    all: () => true,
    doubtful: (glyph) => glyph.isDoubtful,
    generated: from("generated"),
    sample: from("sample"),
    font: from("font"),
    edited: from("edited"),
  },
  samples: {
    all: () => true,
    doubtful: (sample) => sample.isDoubtful,
    several: (sample) => state.writings.get(sample.char).length > 1,
    unused: (sample) => !sample.used,
    decided: (sample) => sample.kept !== null || sample.relabelled,
  },
};

let filter = "all";
let keys = []; // in the order shown
let tiles = new Map(); // by key
let generation;
let columns = 1;
let lastTop = 0;
let settling;

const items = () => state[state.view];

/** Characters, or code points as in U+6C38 or uni6C38. A sample is also found by its files' names. */
function searched() {
  const query = $("search").value.trim();
  if (!query) return () => true;
  const codes = /^(?:(?:U\+|uni|u)?[0-9a-f]{4,5}[\s,]*)+$/i.test(query) && query.match(/[0-9a-f]{4,5}/gi);
  const chars = new Set(codes ? codes.map((code) => String.fromCodePoint(parseInt(code, 16))) : query);
  const isNamed = (item) => item.file && query.length > 1 && `${item.file} ${item.origin}`.includes(query);
  return (item) => chars.has(item.char) || isNamed(item);
}

function matching() {
  const worstFirst = (a, b) => b.isDoubtful - a.isDoubtful || (b.doubt ?? -1e9) - (a.doubt ?? -1e9);
  const byCharacter = (a, b) => a.char.codePointAt(0) - b.char.codePointAt(0);
  const found = [...items().values()].filter(FILTERS[state.view][filter]).filter(searched());
  return found.sort(filter === "several" ? byCharacter : worstFirst).map((item) => item.key);
}

function rearrange() {
  keys = matching();
  $("grid").scrollTop = 0;
  redraw();
}

/** A glyph stays where it is once fixed, so that nothing moves under the pointer. New glyphs are sorted in. */
function refresh() {
  if (generation !== String(state.overview.generation)) keys = [];
  generation = String(state.overview.generation);
  keys = [...new Set([...keys.filter((key) => items().has(key)), ...matching()])];
  redraw();
  if (state.key === null && keys.length) select(state.view, keys[0]);
}

function redraw() {
  const all = [...items().values()];
  const chips = Object.entries(FILTERS[state.view]).map(([value, test]) => {
    const count = all.filter(test).length;
    const textContent = `${word(value)} ${count.toLocaleString()}`;
    return element("button", { value, textContent, hidden: !count && value !== filter });
  });
  $("filters").replaceChildren(...chips);
  press($("filters"), filter);
  press($("views"), state.view);
  $("nothing").hidden = keys.length > 0;
  lay();
}

function tileFor(item, isFlying) {
  const tile = element("div", { className: `tile ${item.status}`, role: "option", title: item.char });
  tile.onclick = () => select(state.view, item.key);
  if (!isFlying) {
    tile.append(
      face(pictureOf(item), item.isDoubtful && item.place),
      element("img", { className: "source", src: sourceOf(item.char), alt: "", draggable: false }),
    );
  }
  tile.append(element("b", { textContent: BADGES[item.status] }));
  return Object.assign(tile, { look: isFlying ? null : lookOf(item) });
}

const lookOf = (item) => item.char + item.picture + item.status + state.overview.source;

function lay(isFlying = false) {
  const { scrollTop, clientHeight } = $("grid");
  const room = $("tiles").clientWidth;
  columns = Math.max(1, Math.floor(room / LEAST_WIDTH));
  const width = Math.floor(room / columns);
  const first = Math.max(0, Math.floor(scrollTop / ROW) - SPARE_ROWS) * columns;
  const end = (Math.ceil((scrollTop + clientHeight) / ROW) + SPARE_ROWS) * columns;
  const laid = new Map();
  keys.slice(first, end).forEach((key, offset) => {
    const [item, old, at] = [items().get(key), tiles.get(key), first + offset];
    const tile = old?.look === lookOf(item) ? old : $("tiles").appendChild(tileFor(item, isFlying));
    const [left, top] = [(at % columns) * width, Math.floor(at / columns) * ROW];
    Object.assign(tile.style, { left: `${left}px`, top: `${top}px`, width: `${width - GAP}px` });
    tile.ariaSelected = key === state.key;
    laid.set(key, tile);
  });
  for (const [key, tile] of tiles) if (laid.get(key) !== tile) tile.remove();
  tiles = laid;
  $("tiles").style.height = `${Math.ceil(keys.length / columns) * ROW}px`;
}

function scrolled() {
  const { scrollTop, clientHeight } = $("grid");
  lay(Math.abs(scrollTop - lastTop) > clientHeight);
  lastTop = scrollTop;
  clearTimeout(settling);
  settling = setTimeout(lay, SETTLE_MS);
}

function reveal() {
  const [grid, at] = [$("grid"), keys.indexOf(state.key)];
  const top = Math.floor(at / columns) * ROW;
  if (at >= 0) grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, top + ROW + GAP - grid.clientHeight));
  lay();
}

export function move(across, down = 0) {
  const at = keys.indexOf(state.key);
  const key = keys[at < 0 ? 0 : Math.min(at + across + down * columns, keys.length - 1)];
  select(state.view, key ?? state.key);
}

export function showView(view) {
  const char = items().get(state.key)?.char;
  select(view, view === "glyphs" ? (char ?? null) : (state.writings.get(char)?.[0].key ?? null));
  if (state.key === null) move(0);
}

onPress($("views"), showView);
onPress($("filters"), (value) => {
  filter = value;
  rearrange();
  if (keys.length) select(state.view, keys[0]);
});
$("search").oninput = rearrange;
$("search").onkeydown = ({ key, isComposing }) => {
  if (key !== "Enter" || isComposing || !keys.length) return;
  select(state.view, keys[0]);
  $("grid").focus();
};
$("grid").onscroll = scrolled;
new ResizeObserver(() => lay()).observe($("grid"));
on("view", () => {
  filter = "all";
  rearrange();
});
on("overview", refresh);
on("language", redraw);
on("selection", reveal);
