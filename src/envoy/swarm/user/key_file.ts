/** A puddle as it lies in its user's home: the public facts, and the keys under a passphrase. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { z } from "zod/v4";
import { keyChain, nameClaim, publicKey } from "../../../contract/swarm_puddle.ts";
import { MusterError } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { seal, unseal } from "../../../lib/sealing.ts";
import { Signer } from "../../../lib/signing.ts";
import { newStretching, stretch, stretching } from "../../../lib/stretching.ts";
import { homeFolder } from "./access.ts";

const SHORTEST_PASSPHRASE = 8;

export const storedPuddle = z.object({
  format: z.literal(1),
  key: publicKey,
  chain: keyChain,
  claim: nameClaim.nullable(),
  argon2id: stretching,
  /** Every private key that it has had, the present one last. */
  sealed: z.base64(),
});
export type StoredPuddle = z.output<typeof storedPuddle>;

export function puddleFile(): JsonFile<StoredPuddle> {
  return new JsonFile(join(homeFolder("puddle"), "puddle.json"), storedPuddle);
}

export function requirePuddle(): StoredPuddle {
  const found = puddleFile().read();
  if (found) return found;
  throw new MusterError("notFound", "you have no puddle on this host", {
    hint: 'Run "muster-envoy puddle init", or "puddle join" to bring one from another host.',
  });
}

export async function sealKeys(
  keys: readonly string[],
  passphrase: string,
): Promise<Pick<StoredPuddle, "format" | "key" | "argon2id" | "sealed">> {
  if ([...passphrase].length < SHORTEST_PASSPHRASE) {
    throw new MusterError(
      "invalid",
      `a passphrase needs ${SHORTEST_PASSPHRASE} characters or more`,
    );
  }
  const [key, argon2id] = [new Signer(keys.at(-1)!).publicKey, newStretching()];
  const sealed = seal(await stretch(passphrase, argon2id), JSON.stringify(keys), contextOf(key));
  return { format: 1, key, argon2id, sealed: sealed.toString("base64") };
}

export async function openKeys(puddle: StoredPuddle, passphrase: string): Promise<string[]> {
  const outer = await stretch(passphrase, puddle.argon2id);
  const json = unseal(outer, Buffer.from(puddle.sealed, "base64"), contextOf(puddle.key));
  if (!json) throw new MusterError("forbidden", "that is not the puddle's passphrase");
  return z.array(z.string()).parse(JSON.parse(json.toString()));
}

function contextOf(key: string): string {
  return `muster.puddle.1 ${key}`;
}
