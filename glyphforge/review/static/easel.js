// The large picture, on which a stroke can be painted or erased. Each stroke is saved as it ends.

import { $, FRAME, onPress, position, press } from "./dom.js";
import { choose, isLocked, state } from "./store.js";

const COLOURS = { brush: "#000", eraser: "#fff" };
const canvas = $("canvas");
const context = canvas.getContext("2d");

let tool = null;
let shown = { char: null, url: undefined, isLoaded: false };
let stroke = null; // its last point

export function arm(name) {
  tool = name === tool ? null : name;
  press($("tools"), tool);
  $("easel").classList.toggle("armed", tool !== null);
}

export function widen(by) {
  $("width").valueAsNumber += by;
  $("nib").style.width = `${(100 * $("width").value) / FRAME}%`;
}

/** What is being painted, or is not saved yet, is newer than anything that the server can send. */
export async function show(char, url) {
  if (char === shown.char && (url === shown.url || stroke || state.unsaved)) return;
  stroke = null;
  const mine = (shown = { char, url, isLoaded: shown.isLoaded && char === shown.char });
  const image = url && Object.assign(new Image(), { src: url });
  const isUsable = await image?.decode().then(() => true, () => false);
  if (mine !== shown) return;
  context.fillStyle = COLOURS.eraser;
  context.fillRect(0, 0, FRAME, FRAME);
  if (isUsable) context.drawImage(image, 0, 0);
  shown.isLoaded = true;
}

function pointOf(event) {
  const box = canvas.getBoundingClientRect();
  return [((event.clientX - box.left) * FRAME) / box.width, ((event.clientY - box.top) * FRAME) / box.height];
}

function extend(event) {
  const point = pointOf(event);
  const pressure = event.pointerType === "pen" ? 0.3 + 1.4 * event.pressure : 1;
  Object.assign(context, { strokeStyle: COLOURS[tool], lineWidth: $("width").value * pressure, lineCap: "round" });
  context.beginPath();
  context.moveTo(...(stroke ?? [point[0] + 0.01, point[1]])); // a line of no length is not drawn
  context.lineTo(...point);
  context.stroke();
  stroke = point;
}

canvas.onpointerdown = (event) => {
  if (!tool || event.button || !shown.isLoaded || isLocked()) return;
  canvas.setPointerCapture(event.pointerId);
  shown = { ...shown, url: undefined };
  extend(event);
};
canvas.onpointermove = (event) => {
  position($("nib"), pointOf(event));
  if (stroke) extend(event);
};
canvas.onlostpointercapture = () => {
  if (stroke) choose("place", { char: shown.char }, new Promise((done) => canvas.toBlob(done)));
  stroke = null;
};
onPress($("tools"), arm);
$("width").oninput = () => widen(0);
widen(0);
