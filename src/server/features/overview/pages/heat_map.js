// Names the host or the moment under the pointer, and moves over the heat map by keyboard.

const tip = Object.assign(document.createElement("div"), { className: "tip", role: "status" });
let chosen = 0;

/** @param {string} text @param {DOMRect} over @returns {void} */
function showTip(text, over) {
  tip.textContent = text;
  document.body.append(tip);
  const left = over.left + over.width / 2 - tip.offsetWidth / 2;
  tip.style.left = `${Math.max(8, Math.min(left, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.max(8, over.top - tip.offsetHeight - 6)}px`;
}

/** @returns {void} */
function hideTip() {
  tip.remove();
  document.querySelector(".heat rect")?.setAttribute("visibility", "hidden");
}

/** @param {SVGSVGElement} map @param {number} index @returns {string | undefined} Its hostname. */
function choose(map, index) {
  const hostname = map.dataset.hosts.split(" ")[index];
  if (!hostname) return;
  chosen = index;
  const [frame, columns] = [map.querySelector("rect"), map.viewBox.baseVal.width / 10];
  frame.setAttribute("x", index % columns * 10);
  frame.setAttribute("y", Math.floor(index / columns) * 10);
  frame.removeAttribute("visibility");
  const { label } = map.children[map.dataset.statuses[index]].dataset;
  showTip(`${hostname}\n${label}`, frame.getBoundingClientRect());
  return hostname;
}

/** @param {SVGSVGElement} map @param {MouseEvent} event @returns {string | undefined} */
function chooseAt(map, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(map.getScreenCTM().inverse());
  const { width } = map.viewBox.baseVal;
  if (x >= 0 && x < width) return choose(map, Math.floor(y / 10) * width / 10 + Math.floor(x / 10));
}

/** @param {string | undefined} hostname @returns {void} */
function openHost(hostname) {
  if (hostname) location.assign(`/envoys/${encodeURIComponent(hostname)}`);
}

if (location.pathname === "/") {
  document.addEventListener("pointermove", (event) => {
    const [map, { tip: text, at }] = [event.target.closest(".heat"), event.target.dataset];
    if (map && chooseAt(map, event)) return;
    if (!text) return hideTip();
    const style = { dateStyle: "medium", timeStyle: "short" };
    const time = new Date(Number(at)).toLocaleString(document.documentElement.lang, style);
    showTip(`${time}\n${text}`, event.target.getBoundingClientRect());
  });
  document.addEventListener("click", (event) => {
    const map = event.target.closest(".heat");
    if (map) openHost(chooseAt(map, event));
  });
  document.addEventListener("keydown", (event) => {
    const { target: map, key } = event;
    if (!map.matches(".heat")) return;
    const columns = map.viewBox.baseVal.width / 10;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
    if (key === "Enter") openHost(choose(map, chosen));
    if (!step) return;
    event.preventDefault();
    choose(map, chosen + step);
  });
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches(".heat:focus-visible")) choose(target, chosen);
    else hideTip();
  });
  document.addEventListener("scroll", hideTip);
}
