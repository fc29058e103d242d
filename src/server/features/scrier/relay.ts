import {
  type Control,
  type Ending,
  readControl,
  RELAY_PROTOCOL,
} from "../../../contract/scrier.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { PacedStream, WINDOW } from "../../../lib/paced_stream.ts";
import { sleep } from "../../../lib/timers.ts";
import type { Arrival } from "../../platform/http/handler.ts";

/** A WebSocket has no event for having drained, so it is looked at this often. */
const DRAIN_POLL_MS = 5;
/** How long a client may take to read what was sent before the end. */
const FLUSH_MS = 30 * SECOND;
const [NORMAL, FAILED] = [1000, 4000];

/** A browser lets any site's page open a WebSocket, and only says whose page it was. */
export function refuseForeignOrigin({ request, caller }: Arrival, apiUrl: string): void {
  const origin = request.headers.get("origin");
  const ours = origin === null
    ? caller.sessionId === undefined
    : [request.url, apiUrl].some((own) => `https://${new URL(own).host}` === origin);
  if (ours) return;
  throw new MusterError("forbidden", "only a token, or a page of this console, may attach");
}

/** The client's WebSocket, as a stream. */
export class Relay {
  readonly response: Response;
  readonly stream: PacedStream;
  /** Whether it opened at all. */
  readonly opened: Promise<boolean>;
  readonly closed: Promise<void>;
  onResize: ((cols: number, rows: number) => void) | undefined;
  /** Hears of every byte, as the client sends it or is sent it. */
  onTraffic: ((from: "client" | "host", bytes: Uint8Array) => void) | undefined;
  readonly #socket: WebSocket;
  /** A client without our subprotocol gets the session's bytes and nothing else. */
  readonly #speaksControl: boolean;
  #unconfirmed = 0;
  #draining = false;

  constructor(request: Request) {
    const offered = (request.headers.get("sec-websocket-protocol") ?? "").split(/\s*,\s*/);
    // "binary" is what VNC viewers ask for.
    const protocol = [RELAY_PROTOCOL, "binary"].find((own) => offered.includes(own));
    this.#speaksControl = protocol === RELAY_PROTOCOL;
    const { socket, response } = upgrade(request, protocol);
    [this.#socket, this.response] = [socket, response];
    socket.binaryType = "arraybuffer";
    this.stream = new PacedStream({
      data: (bytes) => this.#send(bytes),
      taken: (bytes) => this.#tell({ type: "taken", bytes }),
      end: () => this.#tell({ type: "end" }),
    });
    this.closed = new Promise((resolve) => socket.onclose = socket.onerror = () => resolve());
    this.opened = new Promise((resolve) => {
      socket.onopen = () => resolve(true);
      void this.closed.then(() => resolve(false));
    });
    socket.onmessage = ({ data }) => this.#receive(data);
  }

  async close(ending: Ending): Promise<void> {
    this.stream.destroy();
    if (!await this.opened) return;
    this.#tell({ type: "closed", ...ending });
    for (let waited = 0; waited < FLUSH_MS; waited += DRAIN_POLL_MS) {
      if (!this.#open || this.#socket.bufferedAmount === 0) break;
      await sleep(DRAIN_POLL_MS);
    }
    // A closing frame has room for 123 bytes.
    const reason = ending.reason.replace(/[^ -~]/g, "?").slice(0, 123);
    if (this.#open) this.#socket.close(ending.failed ? FAILED : NORMAL, reason);
  }

  get #open(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  #receive(data: string | ArrayBuffer): void {
    if (typeof data !== "string" || !this.#speaksControl) {
      const bytes = typeof data === "string"
        ? new TextEncoder().encode(data)
        : new Uint8Array(data);
      this.onTraffic?.("client", bytes);
      return this.stream.heardData(bytes);
    }
    const message = readControl(data);
    if (message?.type === "taken") this.#confirm(message.bytes);
    else if (message?.type === "end") this.stream.heardEnd();
    else if (message?.type === "resize") this.onResize?.(message.cols, message.rows);
  }

  #send(bytes: Uint8Array): void {
    this.onTraffic?.("host", bytes);
    if (this.#open) this.#socket.send(bytes as Uint8Array<ArrayBuffer>);
    if (!this.#speaksControl) this.#confirm(bytes.length);
  }

  /** Nothing counts as taken while it is still in our own buffer, whatever the client says. */
  #confirm(bytes: number): void {
    this.#unconfirmed += bytes;
    if (this.#draining) return;
    if (this.#open && this.#socket.bufferedAmount > WINDOW) {
      this.#draining = true;
      setTimeout(() => {
        this.#draining = false;
        this.#confirm(0);
      }, DRAIN_POLL_MS);
      return;
    }
    const confirmed = this.#unconfirmed;
    this.#unconfirmed = 0;
    this.stream.heardTaken(confirmed);
  }

  #tell(message: Control): void {
    if (this.#speaksControl && this.#open) this.#socket.send(JSON.stringify(message));
  }
}

function upgrade(request: Request, protocol: string | undefined): Deno.WebSocketUpgrade {
  try {
    return Deno.upgradeWebSocket(request, { protocol, idleTimeout: 120 });
  } catch (cause) {
    throw new MusterError("invalid", "this address takes only a WebSocket", { cause });
  }
}
