/** What `muster-envoy puddle` does. */
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { MOST_REKEYS, type NameClaim, swarmName } from "../../../contract/swarm_puddle.ts";
import { timestamp } from "../../../lib/clock.ts";
import { parseDuration } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { askSecret, newSecret } from "../../../lib/prompts.ts";
import { deriveKey, seal, unseal } from "../../../lib/sealing.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";
import {
  paint,
  print,
  printFacts,
  printJson,
  relativeTime,
  remark,
} from "../../../lib/terminal.ts";
import {
  claimantsOf,
  claimStatement,
  continues,
  founderOf,
  lineage,
  rekeyLink,
  sign,
} from "../../../swarm/identity.ts";
import type { StateFolder } from "../../state/folder.ts";
import { lockIfOpen, reencrypt } from "../../sync/keeper_line.ts";
import { forPuddle } from "../verbs.ts";
import { makeHomeFolder, reachFor } from "./access.ts";
import { appointDeputy } from "./deputy.ts";
import { Helper } from "./helper.ts";
import {
  openKeys,
  puddleFile,
  requirePuddle,
  sealKeys,
  type StoredPuddle,
  storedPuddle,
} from "./key_file.ts";
import { checkedName } from "./names.ts";

interface Unlocking {
  passphraseStdin?: boolean;
  /** How long it stays unlocked. */
  for: string;
}

const PAIRING = "muster.puddle.pair.1";

export async function init(state: StateFolder, options: Unlocking): Promise<void> {
  using _node = await reachFor(state, "puddle");
  if (puddleFile().read()) {
    throw new MusterError("conflict", "you have a puddle on this host already");
  }
  const key = generateSigningKey();
  const sealed = await sealKeys([key], await newSecret("passphrase", flagOf(options)));
  makeHomeFolder("puddle");
  puddleFile().write({ ...sealed, chain: [], claim: null });
  print(`ed25519:${sealed.key}`);
  await unlockWith(state, key, options);
}

export async function status({ json }: { json?: boolean }): Promise<void> {
  const puddle = puddleFile().read();
  using helper = await Helper.find();
  const until = helper && helper.key === puddle?.key ? timestamp(helper.until) : null;
  if (json) {
    return printJson({
      initialized: puddle !== undefined,
      puddle_pubkey: puddle?.key ?? null,
      name: puddle?.claim?.body.name ?? null,
      session_unlocked: until !== null,
      locks_at: until,
      retired_count: puddle?.chain.length ?? 0,
    });
  }
  if (!puddle) return print('You have no puddle on this host. Run "muster-envoy puddle init".');
  printFacts({
    Key: `ed25519:${puddle.key}`,
    Name: puddle.claim?.body.name,
    Session: until ? paint("green", `unlocked; locks ${relativeTime(until)}`) : "locked",
    Rekeys: puddle.chain.length > 0 ? String(puddle.chain.length) : null,
  });
}

export async function unlock(state: StateFolder, options: Unlocking): Promise<void> {
  using _node = await reachFor(state, "puddle");
  const keys = await openKeys(requirePuddle(), await askSecret("passphrase", flagOf(options)));
  await unlockWith(state, keys.at(-1)!, options);
}

export async function lock(): Promise<void> {
  await (await Helper.find())?.lock();
  await lockIfOpen();
  remark("Locked.");
}

export async function pair(state: StateFolder): Promise<void> {
  using node = await reachFor(state, "puddle");
  using _helper = await Helper.require();
  const code = randomBytes(12).toString("base64url");
  const { lookup, key } = secretsOf(code);
  const sealed = seal(key, JSON.stringify(requirePuddle()), PAIRING).toString("base64");
  await node.call(forPuddle.offer, { lookup, sealed });
  const { hostname } = await node.call(forPuddle.whoAmI, { subsystem: "puddle" });
  print(code);
  remark("Within five minutes, on the other host:");
  remark(`  muster-envoy puddle join --from ${hostname} --code=${code}`);
}

export async function join(
  state: StateFolder,
  options: Unlocking & { from: string; code: string },
): Promise<void> {
  using node = await reachFor(state, "puddle");
  const passphrase = await askSecret("passphrase", flagOf(options));
  const { lookup, key } = secretsOf(options.code.trim());
  const { sealed } = await node.call(forPuddle.join, { from: options.from, lookup });
  const json = unseal(key, Buffer.from(sealed, "base64"), PAIRING);
  const offered = json && storedPuddle.parse(JSON.parse(json.toString()));
  const keys = offered && lineage(offered.key, offered.chain);
  if (!offered || !keys) throw new MusterError("forbidden", "the offer has been tampered with");
  const held = puddleFile().read();
  if (held && !(keys.includes(held.key) && continues(offered.chain, held.chain))) {
    throw new MusterError(
      "conflict",
      "you have another puddle on this host, or a newer key of it",
      {
        hint: `To give it up, move ${puddleFile().path} away.`,
      },
    );
  }
  makeHomeFolder("puddle");
  puddleFile().write(offered);
  print(`ed25519:${offered.key}`);
  const opened = await openKeys(offered, passphrase).catch((cause) => {
    const hint = 'It has been brought here all the same. Run "muster-envoy puddle unlock".';
    throw new MusterError("forbidden", cause.message, { hint });
  });
  await unlockWith(state, opened.at(-1)!, options);
  if (held && held.key !== offered.key) await reencrypt(opened);
}

export async function name(
  state: StateFolder,
  wanted: string,
  { force }: { force?: boolean },
): Promise<void> {
  const name = checkedName(swarmName, wanted);
  using node = await reachFor(state, "puddle");
  using helper = await Helper.require();
  const puddle = requirePuddle();
  const founder = founderOf(puddle.key, puddle.chain);
  const others = claimantsOf(name, (await node.call(forPuddle.claims, { name })).claims)
    .filter(({ body, chain }) => founderOf(body.puddle_pubkey, chain) !== founder);
  if (others.length > 0 && !force) {
    throw new MusterError(
      "conflict",
      `ed25519:${others[0]!.body.puddle_pubkey} has claimed "${name}"`,
      {
        hint: "With --force you contest it, and then it stands for neither of you.",
      },
    );
  }
  const body = claimOf(puddle, name);
  const claim = { body, signature: await helper.sign(claimStatement(body)), chain: puddle.chain };
  puddleFile().write({ ...puddle, claim });
  await helper.announce();
  remark(`Your puddle is now called ${name}.`);
}

export async function rekey(
  state: StateFolder,
  options: Unlocking & { newPassphrase?: boolean },
): Promise<void> {
  using _node = await reachFor(state, "puddle");
  const puddle = requirePuddle();
  if (puddle.chain.length >= MOST_REKEYS) {
    throw new MusterError("conflict", `a puddle can be rekeyed at most ${MOST_REKEYS} times`);
  }
  const given = await askSecret("passphrase", flagOf(options));
  const [present = "", piped] = options.newPassphrase ? given.split(/\r?\n/) : [given];
  const keys = await openKeys(puddle, present);
  let passphrase = present;
  if (options.newPassphrase) {
    passphrase = options.passphraseStdin ? piped ?? "" : await newSecret("passphrase", flagOf({}));
  }
  const key = generateSigningKey();
  const signer = new Signer(key);
  const link = rekeyLink(new Signer(keys.at(-1)!), signer, timestamp(Date.now()));
  const next = { ...await sealKeys([...keys, key], passphrase), chain: [...puddle.chain, link] };
  const body = puddle.claim && claimOf(next, puddle.claim.body.name);
  const claim = body && { body, signature: sign(signer, claimStatement(body)), chain: next.chain };
  puddleFile().write({ ...next, claim });
  print(`ed25519:${next.key}`);
  await unlockWith(state, key, options);
  await reencrypt([...keys, key]);
  remark('Carry the new key to your other hosts with "puddle pair" and "puddle join".');
}

async function unlockWith(state: StateFolder, key: string, options: Unlocking): Promise<void> {
  appointDeputy(new Signer(key));
  await Helper.start(state, key, Date.now() + parseDuration(options.for)!);
  remark(`Unlocked for ${options.for}.`);
}

function claimOf(
  { key, chain }: Pick<StoredPuddle, "key" | "chain">,
  name: string,
): NameClaim["body"] {
  const supersedes = chain.at(-1)?.from ?? null;
  return { puddle_pubkey: key, name, claimed_at: timestamp(Date.now()), supersedes };
}

/** The nodes see the first, and only the two users can make the second. */
function secretsOf(code: string): { lookup: string; key: Uint8Array } {
  const root = Buffer.from(code);
  return {
    lookup: deriveKey(root, "pair lookup").toString("hex"),
    key: deriveKey(root, "pair key"),
  };
}

function flagOf(
  { passphraseStdin }: Pick<Unlocking, "passphraseStdin">,
): { name: string; given?: boolean } {
  return { name: "--passphrase-stdin", given: passphraseStdin };
}
