// Keeps a page current from its event stream, and disturbs nothing that a person is doing.

const main = document.getElementById("main");
const offline = document.getElementById("offline");
/** @type {EventSource | undefined} */
let stream;
/** @type {string | undefined} Content that waits for a dialog to close or a selection to end. */
let waiting;

/** @returns {void} */
function follow() {
  stream?.close();
  if (document.hidden || !main.dataset.live) return;
  const url = new URL(location);
  url.searchParams.set("_seen", main.dataset.live);
  stream = new EventSource(url);
  stream.onmessage = ({ data }) => {
    offline.hidden = true;
    receive(JSON.parse(data));
  };
  stream.onerror = () => {
    // The browser would give up for good after a proxy's error page.
    stream.close();
    setTimeout(() => {
      offline.hidden = false;
      follow();
    }, 2000);
  };
}

/** @param {{ reload?: true, html?: string, digest?: string, liveMs?: number }} update */
function receive({ reload, html, digest, liveMs }) {
  if (reload) {
    stream.close();
    return location.reload();
  }
  if (html === undefined) return;
  main.dataset.live = liveMs ? main.dataset.live.replace(/\..*/, `.${digest}`) : "";
  if (!liveMs) stream.close();
  waiting = html;
  draw();
}

/** @returns {void} */
function draw() {
  const busy = main.querySelector("dialog[open]") ||
    (!getSelection().isCollapsed && main.contains(getSelection().anchorNode));
  if (waiting === undefined || busy) return;
  Idiomorph.morph(main, waiting, {
    morphStyle: "innerHTML",
    callbacks: {
      beforeNodeMorphed: (node) =>
        !node.matches?.("[data-keep], form[data-edited], form[aria-busy], form:has(input:focus)"),
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  waiting = undefined;
  document.dispatchEvent(new Event("muster:drawn"));
}

main.addEventListener("input", ({ target }) => target.form?.setAttribute("data-edited", ""));
main.addEventListener("close", ({ target }) => {
  target.querySelector("form")?.removeAttribute("data-edited");
  draw();
}, true);
document.addEventListener("selectionchange", draw);
document.addEventListener("visibilitychange", follow);
follow();
