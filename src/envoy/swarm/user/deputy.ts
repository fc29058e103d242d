/** The key with which a user pushes to gitback while their puddle is locked. It signs nothing else. */
import { join } from "node:path";
import { z } from "zod/v4";
import { type Deputy, deputy } from "../../../contract/swarm_gitback.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";
import { deputyStatement } from "../../../swarm/gitback/envelopes.ts";
import { sign } from "../../../swarm/identity.ts";
import { homeFolder } from "./access.ts";

const stored = z.object({ puddle: z.string(), secret: z.string(), deputy });

function deputyFile(): JsonFile<z.output<typeof stored>> {
  return new JsonFile(join(homeFolder("puddle"), "deputy.json"), stored);
}

export function appointDeputy(puddle: Signer): void {
  if (deputyOf(puddle.publicKey)) return;
  const secret = generateSigningKey();
  const key = new Signer(secret).publicKey;
  const signature = sign(puddle, deputyStatement(key));
  deputyFile().write({ puddle: puddle.publicKey, secret, deputy: { key, signature } });
}

export function deputyOf(puddle: string): { signer: Signer; deputy: Deputy } | undefined {
  const found = deputyFile().readIfSound();
  if (found?.puddle === puddle) return { signer: new Signer(found.secret), deputy: found.deputy };
}
