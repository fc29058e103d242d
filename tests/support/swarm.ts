import { randomBytes } from "node:crypto";
import { sha256 } from "../../src/lib/digest.ts";
import { exits, until } from "./mod.ts";

const ON = { enabled: true };
export const SWARM_ON = { swarm: { ...ON, filecast: ON, puddle: ON, curator: ON, poolq: ON } };
export const GITBACK_ON = { swarm: { ...SWARM_ON.swarm, gitback: ON } };
export const EVERYTHING_ON = { swarm: { ...GITBACK_ON.swarm, longdrawer: ON, lockbox: ON } };
export const PASSPHRASE = "correct horse";
export const MIB = 1024 * 1024;

export function untilListening(fleet, count) {
  return until(
    "the nodes listen",
    async () => (await fleet.api.swarmStatus()).listening === count,
  );
}

/** Runs `muster-envoy` on a host, as someone with a home of their own there. */
export function person(fleet, hostname, name = "ada") {
  const HOME = fleet.scratch.write({ ".profile": "" }, `homes/${hostname}-${name}`);
  const run = (args, stdin) =>
    fleet.envoy(hostname).cli(typeof args === "string" ? args.split(" ") : args, {
      cwd: HOME,
      env: { HOME },
      stdin,
    });
  return {
    home: HOME,
    run,
    says: async (args, stdin) => (await exits(run(args, stdin), 0)).stdout.trim(),
    json: async (args) => JSON.parse((await exits(run(`${args} --json`), 0)).stdout),
    withPassphrase: (args, passphrase = PASSPHRASE) =>
      run(`${args} --passphrase-stdin`, passphrase),
  };
}

/** Gives `to` the puddle that `from` has on a host. */
export async function carryPuddle(from, hostname, to) {
  const code = await from.says("puddle pair");
  await exits(to.withPassphrase(`puddle join --from ${hostname} --code=${code}`), 0);
}

/** A file of random bytes in the scratch folder. */
export function randomFile(fleet, name, size) {
  const bytes = randomBytes(size);
  fleet.scratch.write({ [`files/${name}`]: bytes });
  return { path: fleet.scratch.path("files", name), bytes, sha256: sha256(bytes) };
}

export function digestAt(path) {
  return sha256(Deno.readFileSync(path));
}

/** Gives each subsystem something to show, with `text` wherever a person can put any. */
export async function fillSwarm(fleet, hostname, text) {
  const ada = person(fleet, hostname);
  await until("the node is up", async () => (await ada.run("poolq topics")).code === 0);
  await exits(ada.withPassphrase("puddle init"), 0);
  const { path, bytes } = randomFile(fleet, text, 10);
  await Promise.all([
    ada.says("puddle name ada"),
    ada.says("gitback project init notes"),
    ada.says(["poolq", "post", "builds", "--body", text]),
    ada.says(["curator", "push", "app:1.0", path, "--tag", "stable"]),
    fleet.api.createS3Credential({ name: text, scope: "read" }),
    fleet.api.distributePayload({ target: hostname, name: text, upload: [bytes] }),
  ]);
  await ada.says("puddle lock");
  await ada.says("longdrawer status");
  Deno.writeTextFileSync(`${ada.home}/longdrawer/${text.replaceAll("/", "")}`, "");
  await until(
    "the longdrawer is reported",
    async () => (await fleet.api.longdrawerFleet()).meshes[0]?.envoys[0].file_count === 1,
  );
}
