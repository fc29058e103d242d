/** The erases that a drive does by itself, through `nvme` and `hdparm`. */
import { z } from "zod/v4";
import type { Method } from "../../contract/sandgorgon_disks.ts";
import { DAY, SECOND } from "../../lib/duration.ts";
import { sleep } from "../../lib/timers.ts";
import type { LocalDisk } from "./disks.ts";
import { runTool } from "./tool.ts";

export interface Eraser {
  method: Method;
  /** Resolves when the drive says that it is done. */
  erase(say: (progress: string) => void): Promise<void>;
}

export const LONGEST_ERASE_MS = 7 * DAY;

/** The drive forgets it when its erase ends. After a loss of power it unlocks the drive. */
const ATA_PASSWORD = "muster";

/** Each with its bit in SANICAP, and its sanitize action. */
const NVME_ACTIONS: [Method, number, number][] = [
  ["nvme_block_erase", 2, 2],
  ["nvme_crypto_erase", 1, 4],
  ["nvme_overwrite", 4, 3],
];

/** Throws where the drive could not be asked, or has an erase that cannot be used now. */
export async function erasersOf({ bus, devices }: LocalDisk): Promise<Eraser[]> {
  const { path } = devices[0]!;
  return bus === "nvme" ? await nvmeErasers(path) : bus === "scsi" ? await ataErasers(path) : [];
}

async function nvmeErasers(path: string): Promise<Eraser[]> {
  const { sanicap } = z.object({ sanicap: z.int().default(0) })
    .parse(JSON.parse(await runTool("nvme", ["id-ctrl", path, "--output-format=json"])));
  return NVME_ACTIONS.filter(([, bit]) => sanicap & bit).map(([method, , action]) => ({
    method,
    async erase(say): Promise<void> {
      // No count of passes would mean sixteen.
      const passes = method === "nvme_overwrite" ? ["--owpass=1"] : [];
      await runTool("nvme", ["sanitize", path, `--sanact=${action}`, ...passes]);
      for (const end = Date.now() + LONGEST_ERASE_MS; Date.now() < end; await sleep(SECOND)) {
        const { status, done } = readSanitizeLog(await runTool("nvme", ["sanitize-log", path]));
        if (status === 1 || status === 4) return;
        if (status !== 2) throw new Error(`the drive reports the sanitize status ${status}`);
        say(`${Math.floor(done * 100)}%`);
      }
      throw new Error("the drive did not finish");
    },
  }));
}

/** From the text, since the JSON form differs between versions of nvme-cli. */
function readSanitizeLog(text: string): { status: number; done: number } {
  const field = (name: string): number =>
    Number(new RegExp(`\\(${name}\\)\\s*:\\s*(\\w+)`).exec(text)?.[1]);
  return { status: field("SSTAT") & 7, done: field("SPROG") / 65_536 };
}

async function ataErasers(path: string): Promise<Eraser[]> {
  const security =
    /^Security:.*\n((?:\s.*\n?)*)/m.exec(await runTool("hdparm", ["-I", path]))?.[1] ?? "";
  const is = (state: string): boolean => new RegExp(`^\\s*${state}\\s*$`, "m").test(security);
  if (!is("supported")) return [];
  if (is("frozen")) throw new Error("the machine's firmware has frozen ATA security");
  if (is("enabled") || is("locked")) throw new Error("the drive has an ATA password");
  const enhanced = is("supported: enhanced erase");
  const secure = (verb: string, timeoutMs?: number): Promise<string> =>
    runTool("hdparm", ["--user-master", "u", `--security-${verb}`, ATA_PASSWORD, path], timeoutMs);
  return [{
    method: enhanced ? "ata_enhanced_erase" : "ata_erase",
    async erase(): Promise<void> {
      await secure("set-pass");
      try {
        await secure(enhanced ? "erase-enhanced" : "erase", LONGEST_ERASE_MS);
      } catch (error) {
        // Or the drive would be locked from its next start.
        await secure("disable").catch(() => {});
        throw error;
      }
    },
  }];
}
