// The header: undo, language, rebuild and download. It starts the page.

import { $, element, toast } from "./dom.js";
import "./inspector.js";
import "./keys.js";
import "./specimen.js";
import { choose, emit, isLocked, on, select, state, sync } from "./store.js";
import { switchLanguage, translatePage, word } from "./words.js";

const POLL_MS = 2000;
const REBUILD_POLL_MS = 200;

let rebuildTimer;
let rebuildsSeen = Infinity;

function notice() {
  if (state.isOffline) return word("offline");
  if (state.pulse.isBusy) return word("busy");
  if (state.problem) return state.problem;
  return state.overview?.glyphsAreCurrent === false && !state.pulse.isRebuilding ? word("staleGlyphs") : "";
}

function showProgress() {
  const { pulse } = state;
  const font = state.overview?.font;
  Object.assign($("notice"), { textContent: notice(), hidden: !notice() });
  const fontState = pulse.isRebuilding ? "rebuilding" : !font ? "noFont" : font.isCurrent ? "current" : "stale";
  $("font-state").textContent = word(fontState);
  $("rebuild").classList.toggle("primary", !font?.isCurrent);
  $("rebuild").disabled = isLocked();
  $("download").disabled = !font;
  $("undo").disabled = isLocked() || !(pulse.undos || state.unsaved);
  $("redo").disabled = isLocked() || !pulse.redos;
}

function showStyle() {
  if (!state.overview) return;
  const { name, font } = state.overview;
  const doubtful = [...state.glyphs.values()].filter((glyph) => glyph.isDoubtful).length;
  document.title = `${name} · glyphforge`;
  $("name").textContent = name;
  $("tally").textContent = word("tally", state.glyphs.size.toLocaleString(), doubtful.toLocaleString());
  const link = (file) => element("a", { href: `/fonts/${encodeURIComponent(file)}`, download: file }, file);
  const warning = font?.isCurrent ? [] : [element("p", {}, word("staleDownload"))];
  $("downloads").replaceChildren(...warning, ...(font?.downloads ?? []).map(link));
}

function followRebuild() {
  const { isRebuilding, rebuilds } = state.pulse;
  clearTimeout(rebuildTimer);
  if (isRebuilding && !state.isOffline) rebuildTimer = setTimeout(sync, REBUILD_POLL_MS);
  if (isRebuilding || !rebuilds) return;
  const error = rebuilds.at(-1);
  if (rebuilds.length > rebuildsSeen) toast(error || word("rebuilt"), Boolean(error));
  rebuildsSeen = rebuilds.length;
}

async function step(direction) {
  const changed = await choose(direction);
  if (changed?.chars.length) select("glyphs", changed.chars[0]);
  else if (changed?.files.length) select("samples", changed.files[0]);
}

function translate() {
  translatePage();
  emit("language");
}

$("undo").onclick = () => step("undo");
$("redo").onclick = () => step("redo");
$("rebuild").onclick = () => choose("rebuild");
$("language").onclick = () => {
  switchLanguage();
  translate();
};
addEventListener("beforeunload", (event) => state.unsaved && event.preventDefault());
on("pulse choice language", showProgress);
on("pulse", followRebuild);
on("overview language", showStyle);
translate();
sync();
setInterval(() => document.hidden || sync(), POLL_MS);
