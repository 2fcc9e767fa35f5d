// What the page knows of the workspace, and the requests that change it.

import { toast } from "./dom.js";

export const state = {
  overview: null,
  pulse: {},
  isOffline: false,
  problem: "", // why the workspace cannot be read
  glyphs: new Map(), // by character
  samples: new Map(), // by file name
  writings: new Map(), // each character's samples
  view: "glyphs",
  key: null, // what is selected, in the view's map
  unsaved: 0, // choices on their way to the server
};

const events = new EventTarget();
export const emit = (name) => events.dispatchEvent(new Event(name));
export const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, () => listener()));

export const pictureOf = (item) => `/pictures/${item.picture}`;
export const sourceOf = (char) => `/source?${new URLSearchParams({ char, v: state.overview.source })}`;
export const isLocked = () => Boolean(state.pulse.isBusy || state.pulse.isRebuilding || state.isOffline);

export function select(view, key) {
  const isNewView = view !== state.view;
  Object.assign(state, { view, key });
  if (isNewView) emit("view");
  emit("selection");
}

export async function request(method, path, query = {}, body = undefined) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { method, body });
  const content = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(content.error);
  return content;
}

let queue = Promise.resolve();
let choicesMade = 0;
let shown = null; // the stamp of the overview on show
let isSyncing = false;

/** Choices reach the server in the order that they were made. Resolves to undefined if one is refused. */
export function choose(path, query, body) {
  state.unsaved++;
  choicesMade++;
  emit("choice");
  queue = queue.then(async () => {
    try {
      return await request("POST", path, query, await body);
    } catch (error) {
      toast(error.message, true);
    } finally {
      state.unsaved--;
      shown = null;
      sync();
    }
  });
  return queue;
}

export async function sync() {
  if (isSyncing || state.unsaved) return;
  isSyncing = true;
  const madeBefore = choicesMade;
  try {
    const pulse = await request("GET", "pulse");
    const isStale = pulse.stamp !== shown && !(state.overview && pulse.isRebuilding);
    const overview = isStale && (await request("GET", "overview"));
    Object.assign(state, { pulse, isOffline: false, problem: "" });
    if (overview && madeBefore === choicesMade) {
      shown = pulse.stamp;
      takeIn(overview);
    }
  } catch (error) {
    Object.assign(state, { isOffline: error instanceof TypeError, problem: error.message });
  }
  isSyncing = false;
  emit("pulse");
  if (madeBefore !== choicesMade) sync();
}

function records([columns, ...rows]) {
  return rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at]])));
}

function takeIn(overview) {
  const glyphs = records(overview.glyphs);
  const samples = records(overview.samples);
  for (const glyph of glyphs) {
    const isDoubtful = glyph.origin === "generated" && glyph.doubt > overview.limit;
    Object.assign(glyph, { key: glyph.char, isDoubtful, status: isDoubtful ? "doubtful" : glyph.origin });
  }
  for (const sample of samples) {
    const isDoubtful = Boolean(sample.problem) && sample.kept === null;
    Object.assign(sample, { key: sample.file, isDoubtful, status: statusOf(sample) });
  }
  state.overview = overview;
  state.glyphs = new Map(glyphs.map((glyph) => [glyph.key, glyph]));
  state.samples = new Map(samples.map((sample) => [sample.key, sample]));
  state.writings = Map.groupBy(samples, (sample) => sample.char);
  emit("overview");
}

function statusOf(sample) {
  if (sample.kept !== null) return sample.kept ? "kept" : "excluded";
  if (sample.problem) return sample.used ? "doubtful" : "rejected";
  return sample.relabelled ? "relabelled" : "used";
}
