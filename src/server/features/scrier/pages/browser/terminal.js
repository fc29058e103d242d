import { attach, screen } from "./relay.js";
import { FitAddon } from "./terminal.lib.js";
import { openTerminal } from "./xterm.js";

const terminal = openTerminal(screen, { cursorBlink: true });
const fit = new FitAddon();
terminal.loadAddon(fit);
fit.fit();
new ResizeObserver(() => fit.fit()).observe(screen);

// Ctrl-Shift-C copies, and would otherwise open the browser's tools. Ctrl-Shift-V pastes by itself.
terminal.attachCustomKeyEventHandler((event) => {
  if (!(event.ctrlKey && event.shiftKey && event.code === "KeyC")) return true;
  event.preventDefault();
  if (event.type === "keydown") void navigator.clipboard.writeText(terminal.getSelection());
  return false;
});

const relay = await attach();
if (relay) {
  const resize = () => relay.tell({ type: "resize", cols: terminal.cols, rows: terminal.rows });
  relay.onOpen = resize;
  relay.onData = (bytes, taken) => terminal.write(bytes, taken);
  relay.onEnd = () => terminal.options.disableStdin = true;
  terminal.onResize(resize);
  terminal.onData((text) => relay.send(text));
  terminal.onBinary((text) => relay.send(Uint8Array.from(text, (own) => own.charCodeAt(0))));
  terminal.focus();
}
