// xterm.js writes <style> elements and style attributes, which the content security policy refuses.
// On its pages they become calls to the CSS object model, which the policy allows.
import { styles, Terminal } from "./terminal.lib.js";

/** @returns {CSSStyleSheet} */
function newSheet() {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  return sheet;
}

const createElement = document.createElement.bind(document);
document.createElement = (name, options) => {
  if (name !== "style") return createElement(name, options);
  const sheet = newSheet();
  return Object.defineProperty(createElement("template"), "textContent", {
    set: (text) => sheet.replaceSync(text),
  });
};
HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};
newSheet().replaceSync(styles);

/** @param {HTMLElement} place @param {object} [options] @returns {Terminal} */
export function openTerminal(place, options) {
  const terminal = new Terminal({
    fontFamily: getComputedStyle(place).getPropertyValue("--mono"),
    fontSize: 14,
    scrollback: 10_000,
    theme: { background: "#0d1015", foreground: "#e6e9ef" },
    ...options,
  });
  terminal.open(place);
  return terminal;
}
