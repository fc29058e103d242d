import { type Command, Option } from "commander";
import type { Client } from "../client/client.ts";
import type { StartedAsset } from "../contract/sandgorgon.ts";
import type { Asset } from "../contract/sandgorgon_assets.ts";
import { SECOND } from "../lib/duration.ts";
import { clearProgress, showProgress } from "../lib/progress_line.ts";
import { askLine, confirm } from "../lib/prompts.ts";
import { shellWord } from "../lib/shell_word.ts";
import { print, printJson, remark } from "../lib/terminal.ts";
import { oneLine } from "../lib/text.ts";
import { sleep } from "../lib/timers.ts";
import { server, show, verb } from "./define.ts";
import { untilEnd } from "./following.ts";
import { readText } from "./reading.ts";
import { fieldsFrom, listArgument, withFieldOptions } from "./sandgorgon_fields.ts";
import { printEvent, stateSpan } from "./sandgorgon_views.ts";

const WAIT = ["--follow, --wait", "follow it to its end, and exit with 1 if it fails"] as const;
const CONFIRM = "--confirm-serial";

export function addMoveCommands(noun: Command): void {
  withFieldOptions(verb(noun, "commission <serial>", {
    does: "Take a machine's inventory, and make it available. An unknown serial adds an asset.",
    example: "7XK2Q93 --wait",
  }))
    .option("--image <name>", "boot this wipe image, which only lists the disks")
    .option(...WAIT)
    .action(async (serial: string, options) => {
      const [api, fields] = [await server(), await fieldsFrom(options)];
      await started(
        api,
        await api.commissionAsset({ ...fields, serial, image: options.image }),
        options,
      );
    });

  verb(noun, "provision <asset>", {
    does: "Install an image on a machine, over whatever its disk holds",
    example: "7XK2Q93 --image debian-12 --hostname web-7 --ssh-keys ~/.ssh/id_ed25519.pub",
  })
    .requiredOption("--image <name>", "a registered installer")
    .requiredOption("--hostname <name>", "the name that it enrols under")
    .option("--disk <path>", "the disk to install on")
    .option("--ssh-keys <file>", "public keys for root, one a line")
    .option("-y, --yes", "do not ask")
    .option(...WAIT)
    .action(async (id: string, options) => {
      const { image, hostname, disk } = options;
      const [api, ssh_keys] = [await server(), options.sshKeys && keysIn(options.sshKeys)];
      await confirm(`Install ${image} on ${id}, and lose what its disk holds?`, options);
      await started(
        api,
        await api.provisionAsset({ id, image, hostname, disk, ssh_keys }),
        options,
      );
    });

  verb(noun, "decommission <asset>", {
    does: "Revoke a machine's envoy, destroy all data on its disks, and certify that",
    example: "7XK2Q93 --minimum purge --wait",
  })
    .option(`${CONFIRM} <serial>`, "its serial again, so as not to be asked for that")
    .option("--disk <serial>", "each of its disks (default: those of its inventory)", listArgument)
    .addOption(
      new Option("--minimum <category>", "the least that will do").choices(["clear", "purge"]),
    )
    .option("--image <name>", "the wipe image (default: the newest)")
    .option("--envoy <name>", "the envoy that runs on it, if that is not known")
    .option("--destination <text>", "where the media go, for the certificate")
    .option(...WAIT)
    .action(async (id: string, options) => {
      const { disk: disks, minimum, image, envoy, destination } = options;
      const api = await server();
      const confirm_serial = options.confirmSerial ??
        await askSerial(await api.getAsset({ id }), "All data on it will be destroyed.");
      const order = { id, confirm_serial, disks, minimum, image, envoy, destination };
      await started(api, await api.decommissionAsset(order), options);
    });

  verb(noun, "return <asset>", {
    does: "Make a machine available again. A deployed one loses its envoy, and keeps its data.",
    example: "7XK2Q93",
  })
    .alias("return-to-available")
    .option(`${CONFIRM} <serial>`, "for a deployed one, its serial again")
    .action(async (id: string, options) => {
      const api = await server();
      const asset = await api.getAsset({ id });
      const confirm_serial = options.confirmSerial ??
        (asset.state === "deployed"
          ? await askSerial(asset, "Its envoy will be revoked.")
          : undefined);
      show(options, await api.returnAsset({ id, confirm_serial }), printState);
    });

  verb(noun, "cancel <asset>", {
    does: "Give up what is under way on a machine",
    example: "7XK2Q93",
  })
    .action(async (id: string, options) =>
      show(options, await (await server()).cancelAssetWork({ id }), printState)
    );
}

function printState({ serial, state, certificate_id }: Asset): void {
  print(
    `${serial} is `,
    stateSpan(state),
    certificate_id ? `, with the certificate ${certificate_id}.` : ".",
  );
}

function keysIn(file: string): string[] {
  return readText(file).split("\n").filter((line) => /^\s*[^\s#]/.test(line));
}

function askSerial({ serial, model, hostname, location }: Asset, warning: string): Promise<string> {
  const machine = oneLine([serial, model, hostname, location].filter(Boolean).join(", "), 300);
  return askLine(`${machine}. ${warning} Type its serial:`, CONFIRM);
}

async function started(
  api: Client,
  asset: StartedAsset,
  { json, wait }: { json?: boolean; wait?: boolean },
): Promise<void> {
  const { boot_url, script_url, bmc_type } = asset;
  // The JSON that ends a wait has no address, and comes too late for one.
  const tells = !json || wait;
  if (tells && bmc_type === "manual" && boot_url) {
    remark(`Boot it from the network now, or give iPXE: chain ${boot_url}`);
  } else if (tells && script_url && !boot_url) {
    remark(
      `There is no wipe image. Start a live system on it, and run: curl -fsS ${
        shellWord(script_url)
      } | sh`,
    );
  }
  const last = wait ? await untilSettled(api, asset, !json).finally(clearProgress) : asset;
  if (last.state === "failed") Deno.exitCode = 1;
  if (json) printJson(last);
  else printState(last);
}

async function untilSettled(
  api: Client,
  { id, state_since }: Asset,
  aloud: boolean,
): Promise<Asset> {
  let [after, asset] = [0, undefined as Asset | undefined];
  async function* look(): AsyncGenerator<{ type: string }> {
    for (;; await sleep(SECOND)) {
      asset = await api.getAsset({ id });
      const { events } = await api.assetEvents({ assetID: id, after });
      after = events.at(-1)?.id ?? after;
      clearProgress();
      if (aloud) events.filter(({ at }) => at >= state_since).forEach(printEvent);
      if (asset.work?.progress) showProgress(asset.work.progress);
      yield { type: asset.work ? "working" : "end" };
    }
  }
  await Array.fromAsync(untilEnd(() => Promise.resolve(look())));
  return asset!;
}
