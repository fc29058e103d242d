/** RDP in a browser: guacd speaks RDP to the tunnel, and its own protocol to the page. */
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type Address, formatAddress, plainIp } from "../../../lib/address.ts";
import { KIB } from "../../../lib/bytes.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { type FarEnd, joinStreams, type Lifetime } from "./far_end.ts";
import type { Plan } from "./plan.ts";

const HANDSHAKE_MS = 15 * SECOND;
const LONGEST_INSTRUCTION = 64 * KIB;
/** The newest that asks nothing of a page but drawing and input. */
const VERSION = "VERSION_1_1_0";

/** Lengths count characters, not bytes. */
export function instruction(...elements: (string | number)[]): string {
  return `${elements.map((own) => `${[...String(own)].length}.${own}`).join(",")};`;
}

/** The first instruction in `bytes` and its size there, or nothing if it is not whole yet. */
export function firstInstruction(bytes: Buffer): { elements: string[]; size: number } | undefined {
  const characters = [...textOf(bytes)];
  const elements: string[] = [];
  for (let at = 0;;) {
    const [head = "", length, dot] = /^(\d*)(\.?)/.exec(characters.slice(at, at + 8).join(""))!;
    if (!dot && at + head.length >= characters.length) return undefined;
    if (!dot || !length) throw foreign();
    const start = at + head.length;
    at = start + Number(length) + 1;
    if (at > characters.length) return undefined;
    elements.push(characters.slice(start, at - 1).join(""));
    if (characters[at - 1] === ";") {
      return { elements, size: Buffer.byteLength(characters.slice(0, at).join("")) };
    }
    if (characters[at - 1] !== ",") throw foreign();
  }
}

/** Nothing may be dropped or replaced, since sizes in bytes are worked out from the text. */
function textOf(bytes: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, {
      stream: true,
    });
  } catch {
    throw foreign();
  }
}

function foreign(): Error {
  return new Error("it does not speak the Guacamole protocol");
}

/** A page answers guacd all the time, so only these show that somebody is there. */
export function isGuacamoleInput(bytes: Uint8Array): boolean {
  return /(^|;)(3\.key|5\.mouse),/.test(new TextDecoder().decode(bytes));
}

export async function connectGuacd(
  tunnel: Duplex,
  { address, plan, ...life }: Lifetime & { address: Address; plan: Plan },
): Promise<FarEnd> {
  const signal = AbortSignal.any([life.signal, AbortSignal.timeout(HANDSHAKE_MS)]);
  const guacd = connect({ ...address, noDelay: true }).on("error", () => {});
  life.signal.addEventListener("abort", () => guacd.destroy());
  const reader = new Reader(guacd, signal);
  try {
    await once(guacd, "connect", { signal });
    const door = await doorFor(guacd, tunnel, life.signal);
    const { width, height, username = "", password = "" } = plan.request;
    const values: Record<string, string | number> = {
      hostname: door.address,
      port: door.port,
      username,
      password,
      security: "any",
      // The certificate cannot name our door, and the envoy's own has vouched for the host.
      "ignore-cert": "true",
      "resize-method": "display-update",
      "disable-audio": "true",
    };
    guacd.write(instruction("select", "rdp"));
    const names = await reader.expect("args");
    const answers = names.map((name) => name.startsWith("VERSION_") ? VERSION : values[name] ?? "");
    guacd.write(
      instruction("size", width || 1280, height || 800, 96) + instruction("audio") +
        instruction("video") + instruction("image", "image/png", "image/jpeg") +
        instruction("connect", ...answers),
    );
    await reader.expect("ready");
  } catch (cause) {
    const why = signal.aborted ? "it did not answer" : describeError(cause);
    throw new Error(`guacd at ${formatAddress(address)} (scrier.guacd_addr): ${why}`, { cause });
  }
  const early = reader.release();
  return (relay) => {
    relay.stream.write(early);
    joinStreams(guacd, relay, life, "guacd closed the connection");
    const flush = (): unknown => relay.stream.writableEnded || relay.stream.end();
    if (guacd.destroyed) flush();
    else guacd.on("close", flush);
  };
}

/** Listens where guacd can reach us, and joins one connection from its address to the tunnel. */
async function doorFor(guacd: Socket, tunnel: Duplex, signal: AbortSignal): Promise<AddressInfo> {
  const expected = plainIp(guacd.remoteAddress!);
  const door = createServer({ noDelay: true }, (socket) => {
    socket.on("error", () => {});
    if (!door.listening || plainIp(socket.remoteAddress ?? "") !== expected) {
      return void socket.destroy();
    }
    door.close();
    signal.addEventListener("abort", () => socket.destroy());
    socket.pipe(tunnel).pipe(socket);
  });
  await once(door.listen({ host: guacd.localAddress, port: 0, signal }), "listening");
  return door.address() as AddressInfo;
}

/** Reads the handshake's instructions, and keeps what follows them for the page. */
class Reader {
  #held = Buffer.alloc(0);
  #wake = (): void => {};
  readonly #hear = (bytes: Buffer): void => {
    this.#held = Buffer.concat([this.#held, bytes]);
    this.#wake();
  };

  constructor(private readonly socket: Socket, private readonly signal: AbortSignal) {
    socket.on("data", this.#hear).on("close", () => this.#wake());
    signal.addEventListener("abort", () => this.#wake());
  }

  async expect(wanted: string): Promise<string[]> {
    for (;;) {
      const found = firstInstruction(this.#held.subarray(0, LONGEST_INSTRUCTION));
      if (found) {
        const [opcode, ...values] = found.elements;
        this.#held = this.#held.subarray(found.size);
        if (opcode === wanted) return values;
        if (opcode === "nop") continue;
        throw new Error(opcode === "error" ? values[0] : `it sent "${opcode}" for "${wanted}"`);
      }
      this.signal.throwIfAborted();
      if (this.#held.length > LONGEST_INSTRUCTION) throw new Error("its answer is too long");
      if (this.socket.destroyed) throw new Error("it hung up");
      await new Promise<void>((resolve) => this.#wake = resolve);
    }
  }

  release(): Buffer {
    this.socket.pause().off("data", this.#hear);
    return this.#held;
  }
}
