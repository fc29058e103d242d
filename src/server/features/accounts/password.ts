import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import { MusterError } from "../../../lib/errors.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";

interface Cost {
  memory: number;
  passes: number;
  parallelism: number;
}

/** OWASP's recommended minimum for Argon2id: 19 MiB, two passes, one lane. */
const COST: Cost = { memory: 19456, passes: 2, parallelism: 1 };
const PHC = /^\$argon2id\$v=19\$m=(\d+),t=(\d+),p=(\d+)\$([^$]+)\$([^$]+)$/;
const MOST_WAITING = 64;

/** One at a time, so that a flood of sign-ins takes neither every core nor much memory. */
const queue = new SerialQueue();
let waiting = 0;

/** A password's Argon2id hash, as a PHC string. Web Crypto computes it off the main thread. */
export async function hashPassword(password: string): Promise<string> {
  const salt = crypto.getRandomValues(new Uint8Array(16));
  const hash = await derive(password, salt, COST);
  const cost = `m=${COST.memory},t=${COST.passes},p=${COST.parallelism}`;
  return `$argon2id$v=19$${cost}$${unpadded(salt)}$${unpadded(hash)}`;
}

/** With no stored hash the answer is no, and takes as long, so that time gives away no name. */
export async function passwordMatches(password: string, stored?: string | null): Promise<boolean> {
  const [, memory, passes, parallelism, salt, hash] = PHC.exec(stored ?? "") ?? [];
  if (!salt || !hash) {
    await hashPassword(password);
    return false;
  }
  const cost = { memory: Number(memory), passes: Number(passes), parallelism: Number(parallelism) };
  const derived = await derive(password, Buffer.from(salt, "base64"), cost);
  return timingSafeEqual(derived, Buffer.from(hash, "base64"));
}

async function derive(password: string, nonce: Uint8Array, cost: Cost): Promise<Uint8Array> {
  if (waiting >= MOST_WAITING) {
    throw new MusterError("overloaded", "too many passwords are being checked; try again shortly");
  }
  waiting++;
  try {
    return await queue.run(async () => {
      const secret = new TextEncoder().encode(password.normalize("NFKC"));
      const key = await crypto.subtle.importKey("raw-secret", secret, "Argon2id", false, [
        "deriveBits",
      ]);
      const algorithm = { name: "Argon2id", nonce, ...cost };
      return new Uint8Array(await crypto.subtle.deriveBits(algorithm, key, 256));
    });
  } finally {
    waiting--;
  }
}

function unpadded(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64").replace(/=+$/, "");
}
