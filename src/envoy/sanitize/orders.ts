/** Does what the server orders for this machine, and reports every disk that it has. */
import { methodsFor } from "../../client/methods.ts";
import type { Connection } from "../../client/transport.ts";
import type { ResponseOf } from "../../contract/route.ts";
import {
  type DiskResult,
  machineApi,
  type Method,
  sameSerial,
} from "../../contract/sandgorgon_disks.ts";
import { HOUR, SECOND } from "../../lib/duration.ts";
import { describeError, MusterError, STATUS } from "../../lib/errors.ts";
import { paint, remark } from "../../lib/terminal.ts";
import { clip } from "../../lib/text.ts";
import { backoff, sleep } from "../../lib/timers.ts";
import { VERSION } from "../../lib/version.ts";
import { findDisks } from "./disks.ts";
import { type Eraser, LONGEST_ERASE_MS } from "./firmware.ts";
import { untouched, wipe } from "./wipe.ts";

const HEARTBEAT_MS = 10 * SECOND;
const PATIENCE_MS = 2 * HOUR;

export type Outcome = ResponseOf<typeof machineApi.reportAssetDisks> & { disks: DiskResult[] };

/** `show` is told how each disk is doing, and gives that of all as one line. */
export async function followOrders(
  connection: Connection,
  id: string,
  show: (serial: string, progress: string) => string,
): Promise<Outcome> {
  const server = methodsFor(machineApi, connection);
  const orders = await patiently(() => server.assetOrders({ id }));
  const orderFor = (serial: string) => orders.disks.find((own) => sameSerial(own.serial, serial));
  // A live system keeps its own files on loop devices.
  const found = findDisks().filter(({ bus, serial }) => bus !== "loop" || orderFor(serial));

  const byBmc = (serial: string, method: Method): Eraser => ({
    method,
    async erase(say): Promise<void> {
      const end = Date.now() + LONGEST_ERASE_MS;
      for (
        let asked = 0;
        Date.now() < end;
        await sleep(backoff(asked++, { firstMs: 200, longestMs: 30 * SECOND }))
      ) {
        const { status, detail } = await patiently(() => server.eraseByBmc({ id, serial }));
        if (status === "done") return;
        if (status === "failed") throw new Error(detail);
        say(detail);
      }
      throw new Error("the BMC did not finish");
    },
  });

  let message = "";
  const heartbeat = setInterval(() => {
    server.reportAssetProgress({ id, status: "working", message: clip(message, 500) }).catch(
      () => {},
    );
  }, HEARTBEAT_MS);
  const disks = await Promise.all(found.map((disk) => {
    const { serial } = disk;
    const order = orderFor(serial);
    if (!order) return untouched(disk, orders.task === "inspect" ? "" : "it was not named");
    if (found.some((other) => other !== disk && sameSerial(other.serial, serial))) {
      return untouched(disk, "another disk has the same serial");
    }
    return wipe(disk, {
      minimum: orders.minimum,
      bmc: order.bmc_method ? byBmc(serial, order.bmc_method) : undefined,
      say: (progress) => message = show(serial, progress),
    });
  })).finally(() => clearInterval(heartbeat));
  const tool = `muster-envoy ${VERSION}`;
  return { ...await patiently(() => server.reportAssetDisks({ id, tool, disks })), disks };
}

/** Hours of wiping must not be lost because the server is restarting at their end. */
async function patiently<T>(call: () => Promise<T>): Promise<T> {
  const end = Date.now() + PATIENCE_MS;
  for (let attempt = 0;; attempt++) {
    try {
      return await call();
    } catch (error) {
      const refused = error instanceof MusterError && error.status < STATUS.internal;
      if (refused || Date.now() > end) throw error;
      if (attempt === 0) remark(paint("yellow", "Waiting for the server: "), describeError(error));
      await sleep(backoff(attempt, { firstMs: SECOND / 2, longestMs: 30 * SECOND }));
    }
  }
}
