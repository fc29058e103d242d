/** What an audit bundle costs the server: `bench bundle [--mib 1024] [--envoys 200]`. */
import { randomBytes } from "node:crypto";
import { formWithFile } from "../../src/client/multipart.ts";
import { KIB, MIB } from "../../src/lib/bytes.ts";
import { SECOND } from "../../src/lib/duration.ts";
import { remark } from "../../src/lib/terminal.ts";
import { sleep } from "../../src/lib/timers.ts";
import { succeeding, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, timed } from "./benchmark.ts";
import { type Crowd, numberOptions, PATIENCE, startCrowd } from "./crowd.ts";
import { residentKib } from "./usage.ts";

const DOCUMENT_MIB = 32;

export async function bundle(executables: Executables, args: string[]): Promise<Figures> {
  const { mib, envoys } = numberOptions(args, { mib: 1024, envoys: 200 });
  await using crowd = await startCrowd(executables, { envoys, settings: {} });
  const { api, server, scratch } = crowd.fleet;
  const path = scratch.path("bundle.zip");
  const block = randomBytes(MIB);
  block.write("%PDF-1.7\n");
  const links = JSON.stringify([{ framework: "nist-800-53", control_id: "ac-1" }]);

  const baseline = await watched(crowd, "baseline_idle", () => sleep(10 * SECOND));
  remark("uploading");
  const upload = await watched(crowd, "upload", async () => {
    for (let at = 0; at * DOCUMENT_MIB < mib; at++) {
      const content = Array.from({ length: DOCUMENT_MIB }, () => block);
      await api.uploadDocument({ upload: formWithFile({ filename: `${at}.pdf`, links }, content) });
    }
  });
  // Memory that the uploads freed would otherwise hide what the bundle takes.
  await server.stop();
  await server.start();
  await untilConnected(crowd);
  remark("downloading the bundle");
  const download = await watched(crowd, "bundle", async () => {
    const { body } = await api.downloadBundle({ slug: "nist-800-53" });
    await body!.pipeTo((await Deno.create(path)).writable);
  });
  const verifyMs = await timed(() => succeeding(server.cli(["audit", "verify-bundle", path])));
  return {
    envoys,
    bundle_mib: Math.round(Deno.statSync(path).size / MIB),
    ...baseline,
    ...upload,
    ...download,
    verify_s: Number((verifyMs / SECOND).toFixed(1)),
  };
}

async function untilConnected({ simulator, identities }: Crowd): Promise<void> {
  await until("all are back", async () => {
    return (await simulator.ask("census", 0)).connected === identities.length;
  }, PATIENCE);
}

/** The server's growth at its peak, and its check-ins, while `work` lasts. */
async function watched(
  { fleet, simulator }: Crowd,
  name: string,
  work: () => Promise<void>,
): Promise<Figures> {
  const { pid } = fleet.server.process!;
  const before = residentKib(pid);
  let peak = before;
  const sampling = setInterval(() => peak = Math.max(peak, residentKib(pid)), 20);
  await simulator.ask("latencies");
  const seconds = await timed(work).finally(() => clearInterval(sampling)) / SECOND;
  const { count, p50_ms, p99_ms } = await simulator.ask("latencies");
  return {
    [`${name}_s`]: Number(seconds.toFixed(1)),
    [`${name}_growth_mb`]: Math.round((peak - before) * KIB / 1e6),
    [`${name}_checkins_per_s`]: Math.round(count / seconds),
    [`${name}_checkin_p50_ms`]: p50_ms,
    [`${name}_checkin_p99_ms`]: p99_ms,
  };
}
