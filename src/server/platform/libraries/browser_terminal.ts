/** For browsers, through `browserLibrary`. The server never imports it. */
export { FitAddon } from "@xterm/addon-fit/lib/addon-fit.mjs";
export { default as styles } from "@xterm/xterm/css/xterm.css" with { type: "text" };
export { Terminal } from "@xterm/xterm/lib/xterm.mjs";
