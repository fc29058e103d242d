// The page's end of a remote session: waiting for it, its WebSocket, and the line that says how it is.

const WINDOW = 1024 * 1024;
const PIECE = 64 * 1024;

export const root = document.querySelector(".remote");
export const screen = root.querySelector(".screen");

// What is typed at a host is not for the console's own shortcuts.
screen.addEventListener("keydown", (event) => event.stopPropagation());

/** @param {string} text @returns {void} */
export function say(text) {
  root.querySelector("[role=status]").textContent = text;
}

/** @param {string} reason @returns {void} */
function sayEnded(reason) {
  root.dataset.state = "ended";
  say(`${root.dataset.ended} ${reason}`);
}

/** @returns {Promise<Relay | undefined>} Nothing if the session has ended instead. */
export async function attach() {
  const { session } = root.dataset;
  try {
    for (;;) {
      const response = await fetch(`/api/v1/scrier/sessions/${session}/status`);
      const { status, error, message } = await response.json();
      if (status === "ready") break;
      if (!response.ok || status === "error") return void sayEnded(error ?? message);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  } catch {
    return void sayEnded(root.dataset.lost);
  }
  return new Relay(`wss://${location.host}/ws/scrier/${session}`);
}

/** Neither side sends more than a window beyond what the other has confirmed. */
class Relay {
  /** @type {(bytes: Uint8Array, taken: () => void) => void} */
  onData = () => {};
  onOpen = () => {};
  onEnd = () => {};
  #socket;
  #queue = [];
  #unconfirmed = 0;
  #untold = 0;

  /** @param {string} url */
  constructor(url) {
    const socket = this.#socket = new WebSocket(url, "muster.scrier.v1");
    let reason = root.dataset.lost;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      root.dataset.state = "open";
      say(root.dataset.connected);
      this.onOpen();
      this.#flush();
    };
    socket.onmessage = ({ data }) => {
      if (typeof data !== "string") {
        return this.onData(new Uint8Array(data), () => this.#taken(data.byteLength));
      }
      const message = JSON.parse(data);
      if (message.type === "closed") reason = message.reason;
      if (message.type !== "taken") return;
      this.#unconfirmed -= message.bytes;
      this.#flush();
    };
    socket.onclose = () => {
      sayEnded(this.reason ?? reason);
      this.onEnd();
    };
  }

  /** @param {string | Uint8Array} data @returns {void} */
  send(data) {
    const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
    for (let at = 0; at < bytes.length; at += PIECE) this.#queue.push(bytes.slice(at, at + PIECE));
    this.#flush();
  }

  /** @param {object} message @returns {void} */
  tell(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** @param {string} [reason] @returns {void} */
  close(reason) {
    this.reason ??= reason;
    this.#socket.close();
  }

  /** @returns {void} */
  #flush() {
    const open = this.#socket.readyState === WebSocket.OPEN;
    while (open && this.#queue.length > 0 && this.#unconfirmed < WINDOW) {
      this.#unconfirmed += this.#queue[0].length;
      this.#socket.send(this.#queue.shift());
    }
  }

  /** @param {number} bytes @returns {void} */
  #taken(bytes) {
    this.#untold += bytes;
    if (this.#untold < WINDOW / 4) return;
    this.tell({ type: "taken", bytes: this.#untold });
    this.#untold = 0;
  }
}
