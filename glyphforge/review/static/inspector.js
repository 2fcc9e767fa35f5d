// One glyph or one sample, and every choice that can be made about it.

import { $, element, face, onPress, position, press, toast } from "./dom.js";
import * as easel from "./easel.js";
import { move } from "./grid.js";
import { choose, isLocked, on, pictureOf, request, sourceOf, state } from "./store.js";
import { word } from "./words.js";

const CANDIDATES = 6;
const ATTEMPTS = [1, 3]; // each gives half of the candidates: freer in the hand, then surer of the strokes
const DECIDED = { kept: "keep", excluded: "exclude" };

const candidates = new Map(); // by character
const beingDrawn = new Set();

/** A typed character may be borrowed from another font, or be missing, and can still be given a glyph. */
function selected() {
  if (state.key === null) return undefined;
  if (state.view === "samples") return state.samples.get(state.key);
  const isBorrowed = state.overview.font?.characters.includes(state.key) && !/\p{Ideographic}/u.test(state.key);
  return state.glyphs.get(state.key) ?? { char: state.key, status: isBorrowed ? "borrowed" : "lacking" };
}

function card(picture, onclick, properties = {}, number = null) {
  const label = number && element("b", { textContent: number });
  return element("button", { className: "card", onclick, ...properties }, picture, label);
}

function show() {
  const item = selected();
  $("inspector").hidden = !item;
  if (!item) return;
  const isGlyph = state.view === "glyphs";
  $("char").textContent = item.char;
  $("code").textContent = `U+${item.char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const verdict = item.isDoubtful ? item.problem || "suspect" : item.status;
  Object.assign($("verdict"), { textContent: word(verdict), className: item.status });
  $("source").src = sourceOf(item.char);
  $("mark").hidden = !(item.isDoubtful && item.place);
  if (item.place) position($("mark"), item.place);
  if (!isGlyph) easel.arm(null);
  easel.show(item.char, item.picture ? pictureOf(item) : null);
  $("for-glyph").hidden = !isGlyph;
  $("for-sample").hidden = isGlyph;
  (isGlyph ? showGlyph : showSample)(item);
  showWritings(item.char);
  enable();
}

function enable() {
  const item = selected();
  if (!item) return;
  const isUndecided = item.kept === null && !item.relabelled && state.writings.get(item.char).length < 2;
  const idle = new Map([
    [$("accept"), item.origin !== "generated"],
    [$("revert"), item.origin !== "edited"],
    [$("draw"), beingDrawn.has(item.char)],
    [$("decisions").lastElementChild, isUndecided],
  ]);
  for (const button of $("inspector").querySelectorAll("button")) button.disabled = isLocked() || idle.get(button);
}

function showGlyph({ char, picture }) {
  $("drawing").hidden = !state.overview.hasModel || !/\p{Ideographic}/u.test(char);
  const cards = Array.from({ length: CANDIDATES }, (_, at) => {
    const candidate = candidates.get(char)?.[at];
    if (!candidate) return element("span", { className: "card empty" });
    const place = candidate.doubt > state.overview.limit && candidate.place;
    const ariaCurrent = picture?.endsWith(candidate.digest);
    const png = Uint8Array.from(atob(candidate.png), (byte) => byte.charCodeAt(0));
    const pick = () => choose("place", { char }, png);
    return card(face(`data:image/png;base64,${candidate.png}`, place), pick, { ariaCurrent }, at + 1);
  });
  $("candidates").replaceChildren(...cards);
  $("candidates").classList.toggle("waiting", beingDrawn.has(char));
  showEarlier(char);
}

async function showEarlier(char) {
  if ($("history").dataset.char !== char) $("history").hidden = true;
  const pictures = await request("GET", "earlier", { char }).catch(() => []);
  if (char !== state.key) return;
  const restore = (url) => choose("place", { char }, fetch(url).then((response) => response.blob()));
  const urls = pictures.map((picture) => pictureOf({ picture }));
  $("earlier").replaceChildren(...urls.map((url) => card(face(url), () => restore(url), { title: word("restore") })));
  $("history").hidden = !urls.length;
  $("history").dataset.char = char;
}

function showSample(sample) {
  $("provenance").textContent = [sample.origin, sample.file].filter(Boolean).join(" → ");
  press($("decisions"), DECIDED[sample.status]);
}

function showWritings(char) {
  const writings = state.writings.get(char) ?? [];
  const cards = writings.map((sample) =>
    card(face(pictureOf(sample)), () => prefer(sample), {
      className: sample.used ? "card" : "card unused",
      title: sample.origin,
      ariaCurrent: sample.picture === state.glyphs.get(char)?.picture,
    }),
  );
  $("writings").replaceChildren(...cards);
  $("choosing").hidden = writings.length < 2;
}

function prefer({ file, char }) {
  if (state.glyphs.get(char)?.origin === "edited") toast(word("editWins"));
  choose("sample", { file, decision: "prefer" });
}

/** Marked at once, so that a run of glyphs can be accepted as fast as they can be read. */
function accept() {
  choose("accept", { char: state.key });
  Object.assign(selected(), { origin: "edited", status: "edited", isDoubtful: false });
  move(1);
}

async function draw() {
  const char = state.key;
  beingDrawn.add(char);
  candidates.set(char, []);
  show();
  try {
    for (const attempt of ATTEMPTS) {
      candidates.get(char).push(...(await request("POST", "draw", { char, attempt })));
      show();
    }
  } catch (error) {
    toast(error.message, true);
  }
  beingDrawn.delete(char);
  show();
}

function upload(file) {
  if (file && state.view === "glyphs" && state.key) choose("upload", { char: state.key, file: file.name }, file);
}

$("accept").onclick = accept;
$("draw").onclick = draw;
$("revert").onclick = () => choose("revert", { char: state.key });
$("upload").onclick = () => $("file").click();
$("file").oninput = () => {
  upload($("file").files[0]);
  $("file").value = "";
};
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.ondrop = (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  upload(event.dataTransfer.files[0]);
};
document.addEventListener("paste", (event) => event.target.matches("input, textarea") || upload(event.clipboardData.files[0]));
onPress($("decisions"), (decision) => choose("sample", { file: state.key, decision }));
$("relabel").onsubmit = (event) => {
  event.preventDefault();
  choose("sample", { file: state.key, decision: "label", label: $("label").value });
  $("label").value = "";
  $("grid").focus();
};
on("overview selection language", show);
on("pulse", enable);
