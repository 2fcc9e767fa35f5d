// Building the page. Text always goes in as text, never as markup.

export const FRAME = 256;

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function position(node, [x, y]) {
  Object.assign(node.style, { left: `${(100 * x) / FRAME}%`, top: `${(100 * y) / FRAME}%` });
  return node;
}

/** A glyph's picture, with a ring around its suspect place if it has one. */
export function face(src, place) {
  const mark = place && position(element("i", { className: "mark" }), place);
  return element("span", { className: "face" }, element("img", { src, alt: "", draggable: false }), mark);
}

export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === value;
}

export function onPress(group, action) {
  group.addEventListener("click", ({ target }) => target.matches("button") && action(target.value));
}

let toastTimer;

export function toast(message, isError = false) {
  Object.assign($("toast"), { textContent: message, className: isError ? "error" : "", hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), isError ? 9000 : 4000);
}
