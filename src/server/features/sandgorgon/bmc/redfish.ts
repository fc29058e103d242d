import type { z } from "zod/v4";
import type { PowerAction } from "../../../../contract/sandgorgon.ts";
import { type Method, sameSerial } from "../../../../contract/sandgorgon_disks.ts";
import { GIB } from "../../../../lib/bytes.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { parseMac } from "../../../../lib/mac.ts";
import { oneLine } from "../../../../lib/text.ts";
import type { NamedDisk } from "../record.ts";
import { type Bmc, BMC_REFUSED, realSerials, type Survey } from "./bmc.ts";
import type { Answer, RedfishClient } from "./redfish_client.ts";
import * as schemas from "./redfish_schemas.ts";

type Erasing = NonNullable<NamedDisk["erasure"]>;

const MOST_MEMBERS = 1024;
const RESETS: Record<PowerAction, string[]> = {
  on: ["On", "ForceOn"],
  off: ["ForceOff"],
  shutdown: ["GracefulShutdown"],
  cycle: ["ForceRestart", "PowerCycle"],
};
const SANITIZATION_TYPES: [Method, string][] = [
  ["bmc_block_erase", "BlockErase"],
  ["bmc_crypto_erase", "CryptographicErase"],
];

export class Redfish implements Bmc {
  #systemPath: string | undefined;

  /** `serial` picks the machine, where one service has several. */
  constructor(private readonly client: RedfishClient, private readonly serial: string) {}

  async survey({ brief } = { brief: false }): Promise<Survey> {
    const system = await this.#system();
    const ports = brief ? [] : await this.#members(system.EthernetInterfaces, schemas.networkPort);
    const [cpus, memory] = [
      system.ProcessorSummary?.Count,
      system.MemorySummary?.TotalSystemMemoryGiB,
    ];
    return {
      serials: serialsOf(system),
      manufacturer: system.Manufacturer,
      model: system.Model,
      macs: ports.flatMap((port) => parseMac(port.MACAddress || port.PermanentMACAddress) ?? [])
        .filter((mac) => mac !== "00:00:00:00:00:00"),
      cpus: cpus ? Math.round(cpus) : null,
      cpu_model: system.ProcessorSummary?.Model ?? "",
      memory: memory ? Math.round(memory * GIB) : null,
      bios_version: system.BiosVersion,
      disks: brief || !system.Storage ? undefined : await this.#disks(system.Storage),
    };
  }

  async power(): Promise<"on" | "off"> {
    return powerOf(await this.#system());
  }

  async setPower(asked: PowerAction): Promise<void> {
    const system = await this.#system();
    const on = powerOf(system) === "on";
    const action = asked === "cycle" && !on ? "on" : asked;
    if (on === (action === "on")) return;
    const reset = system.Actions?.["#ComputerSystem.Reset"];
    const allowed = reset?.["ResetType@Redfish.AllowableValues"] ?? RESETS[action];
    const ResetType = RESETS[action].find((type) => allowed.includes(type));
    if (!reset || !ResetType) {
      throw new MusterError(BMC_REFUSED, `the BMC does not offer ${RESETS[action].join(" or ")}`);
    }
    await this.client.send("POST", reset.target, { body: { ResetType } });
  }

  async bootFromNetworkOnce(): Promise<void> {
    const path = (await this.#system())["@odata.id"];
    // Some BMCs take no change without the resource's tag.
    const { etag } = (await this.client.send("GET", path)).headers;
    const Boot = { BootSourceOverrideTarget: "Pxe", BootSourceOverrideEnabled: "Once" };
    await this.client.send("PATCH", path, { body: { Boot }, etag });
  }

  async startErase({ method, target }: NonNullable<NamedDisk["offer"]>): Promise<Erasing> {
    const SanitizationType = SANITIZATION_TYPES.find(([own]) => own === method)?.[1];
    const answer = await this.client.send("POST", target, { body: { SanitizationType } });
    // The task itself outlasts its monitor, which may answer only once after the end.
    const task = schemas.task.safeParse(answer.json).data?.["@odata.id"] ?? answer.headers.location;
    if (answer.status !== 202) return { ...judgeTask(answer), task };
    if (task) return { status: "running", detail: "", task };
    return { status: "failed", detail: "the BMC named no task to follow" };
  }

  async followErase(task: string): Promise<Erasing> {
    return { ...judgeTask(await this.client.send("GET", task)), task };
  }

  async #system(): Promise<schemas.System> {
    if (this.#systemPath) return await this.client.get(this.#systemPath, schemas.system);
    const { Systems } = await this.client.get("/redfish/v1/", schemas.serviceRoot);
    const all = await this.#members(Systems, schemas.system);
    const system = all.length === 1
      ? all[0]
      : all.find((own) => serialsOf(own).some((serial) => sameSerial(serial, this.serial)));
    if (!system) {
      throw new MusterError(BMC_REFUSED, `the BMC has no system with the serial ${this.serial}`);
    }
    this.#systemPath = system["@odata.id"];
    return system;
  }

  async #members<T>(path: string | undefined, schema: z.ZodType<T>): Promise<T[]> {
    const members: T[] = [];
    let asked = 0;
    for (let next: string | null | undefined = path; next;) {
      const page: z.output<typeof schemas.collection> = await this.client.get(
        next,
        schemas.collection,
      );
      if ((asked += page.Members.length || 1) > MOST_MEMBERS) {
        throw new MusterError(BMC_REFUSED, `the BMC's list ${oneLine(next, 200)} does not end`);
      }
      // One at a time, since a BMC has little to answer with.
      for (const member of page.Members) members.push(await this.client.get(member, schema));
      next = page["Members@odata.nextLink"];
    }
    return members;
  }

  async #disks(path: string): Promise<NonNullable<Survey["disks"]>> {
    const links = (await this.#members(path, schemas.storage)).flatMap(({ Drives }) =>
      Drives ?? []
    );
    const drives: schemas.Drive[] = [];
    for (const link of new Set(links)) drives.push(await this.client.get(link, schemas.drive));
    return drives.filter(({ Status }) => Status.State !== "Absent").map((drive) => ({
      // One without a serial is still a disk, and must stand in the way of a certificate.
      serial: drive.SerialNumber || `unknown (${drive.Id})`,
      model: drive.Model,
      size: Math.round(drive.CapacityBytes ?? 0),
      media: drive.MediaType === "SSD"
        ? "flash"
        : /HDD|SMR/.test(drive.MediaType)
        ? "magnetic"
        : "unknown",
      offer: offerOf(drive),
    }));
  }
}

/** Dell has the label's service tag as the SKU. For others that is a part number, and no serial. */
function serialsOf({ SerialNumber, SKU }: schemas.System): string[] {
  return realSerials([SerialNumber]).length > 0 ? realSerials([SerialNumber, SKU]) : [];
}

function powerOf({ PowerState }: schemas.System): "on" | "off" {
  return PowerState === "Off" ? "off" : "on";
}

function offerOf({ Actions }: schemas.Drive): NamedDisk["offer"] {
  const action = Actions?.["#Drive.SecureErase"];
  const allowed = action?.["SanitizationType@Redfish.AllowableValues"];
  const method = SANITIZATION_TYPES.find(([, type]) => allowed?.includes(type))?.[0] ?? "bmc_erase";
  return action && { method, target: action.target };
}

/** The answer of a task, or of a task monitor, which says 202 until it gives the outcome. */
function judgeTask({ status, json }: Answer): Erasing {
  const task = schemas.task.safeParse(json).data;
  if (!task) return { status: status === 202 ? "running" : "done", detail: "" };
  const { TaskState, TaskStatus, PercentComplete, Messages } = task;
  if (TaskState === "Completed" && TaskStatus !== "Critical") return { status: "done", detail: "" };
  if (["Completed", "Exception", "Killed", "Cancelled"].includes(TaskState)) {
    const said = Messages.at(-1)?.Message || `its task ended as ${TaskState}`;
    return { status: "failed", detail: oneLine(said, 300) };
  }
  return { status: "running", detail: PercentComplete === null ? "" : `${PercentComplete}%` };
}
