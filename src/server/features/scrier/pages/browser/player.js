// Plays asciicast v2 in the terminal that showed it.
import { root, say, screen } from "./relay.js";
import { openTerminal } from "./xterm.js";

/** A longer silence is cut to this many seconds. */
const LONGEST_PAUSE = 2;
/** Characters given to the terminal at once, since it drops what queues past a limit. */
const BATCH = 256 * 1024;

const response = await fetch(`/api/v1/scrier/recordings/${root.dataset.session}/cast`);
if (response.ok) {
  const lines = (await response.text()).trimEnd().split("\n").map((line) => JSON.parse(line));
  await play(lines[0], lines.slice(1));
} else say((await response.json()).message);

/** @param {number} seconds @returns {string} */
function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

/**
 * @param {{ width: number, height: number }} header @param {[number, string, string][]} events
 * @returns {Promise<never>}
 */
async function play({ width, height }, events) {
  const [button, slider, speed] = root.querySelectorAll("button, input, select");
  const terminal = openTerminal(screen, { cols: width, rows: height, disableStdin: true });
  const write = (text) => new Promise((resolve) => terminal.write(text, resolve));
  let length = 0;
  const times = events.map(([at], n) =>
    length += Math.min(at - (events[n - 1]?.[0] ?? 0), LONGEST_PAUSE)
  );
  let [position, next, playing] = [0, 0, true];

  button.onclick = () => {
    playing = !playing;
    if (playing && position >= length) position = 0;
  };
  slider.oninput = () => position = slider.value / slider.max * length;

  for (let last = performance.now();;) {
    const now = await new Promise(requestAnimationFrame);
    const passed = Math.min(Math.max(now - last, 0) / 1000, LONGEST_PAUSE);
    last = now;
    if (playing) position = Math.min(length, position + passed * speed.value);
    if (next > 0 && times[next - 1] > position) {
      terminal.reset();
      terminal.resize(width, height);
      next = 0;
    }
    let text = "";
    for (; times[next] <= position && text.length < BATCH; next++) {
      const [, code, data] = events[next];
      if (code === "o") text += data;
      if (code !== "r") continue;
      await write(text);
      text = "";
      terminal.resize(...data.split("x").map(Number));
    }
    if (text) await write(text);
    if (position >= length) playing = false;
    slider.value = length > 0 ? position / length * slider.max : slider.max;
    const [label, time] = [playing ? "pause" : "play", root.querySelector("time")];
    if (button.textContent !== button.dataset[label]) button.textContent = button.dataset[label];
    const shown = `${clock(position)} / ${clock(length)}`;
    if (time.textContent !== shown) time.textContent = shown;
  }
}
