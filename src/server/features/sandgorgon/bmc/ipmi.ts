import type { PowerAction } from "../../../../contract/sandgorgon.ts";
import { hostOf } from "../../../../lib/address.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { errorCode, MusterError } from "../../../../lib/errors.ts";
import { runProgram } from "../../../../lib/process.ts";
import { oneLine } from "../../../../lib/text.ts";
import type { AssetRecord } from "../record.ts";
import { type Bmc, BMC_REFUSED, realSerials, type Survey } from "./bmc.ts";

/** IPMI 2.0 over the network, through `ipmitool`. */
export class Ipmi implements Bmc {
  constructor(
    private readonly asset: AssetRecord,
    private readonly password: string,
    private readonly signal?: AbortSignal,
  ) {}

  async survey(): Promise<Survey> {
    // A BMC need have no FRU data, so being there at all is asked first.
    await this.power();
    const fru = await this.#run("fru", "print", "0").catch((error) => {
      if (error.status === BMC_REFUSED) return "";
      throw error;
    });
    const field = (name: string): string =>
      new RegExp(`^ *${name} *:(.*)$`, "m").exec(fru)?.[1]?.trim() ?? "";
    const labels = realSerials([field("Product Serial"), field("Chassis Serial")]);
    return {
      // A board's serial is seldom the label's, so by itself it says nothing against an asset.
      serials: labels.length > 0 ? [...labels, ...realSerials([field("Board Serial")])] : [],
      manufacturer: field("Product Manufacturer") || field("Board Mfg"),
      model: field("Product Name") || field("Board Product"),
      macs: [],
      cpus: null,
      cpu_model: "",
      memory: null,
      bios_version: "",
    };
  }

  async power(): Promise<"on" | "off"> {
    return /is on/.test(await this.#run("chassis", "power", "status")) ? "on" : "off";
  }

  async setPower(action: PowerAction): Promise<void> {
    const verbs = await this.power() === "on"
      ? { on: undefined, off: "off", shutdown: "soft", cycle: "cycle" }
      : { on: "on", off: undefined, shutdown: undefined, cycle: "on" };
    if (verbs[action]) await this.#run("chassis", "power", verbs[action]);
  }

  async bootFromNetworkOnce(): Promise<void> {
    const options = this.asset.firmware === "uefi" ? ["options=efiboot"] : [];
    const said = await this.#run("chassis", "bootdev", "pxe", ...options);
    // It exits with 0 even when the BMC refuses.
    if (!/Set Boot Device to pxe/.test(said)) {
      throw new MusterError(BMC_REFUSED, "the BMC refused to boot from the network");
    }
  }

  async #run(...command: string[]): Promise<string> {
    const { bmc_address: address, bmc_username, bmc_cipher_suite: suite } = this.asset;
    const url = new URL(`ipmi://${address}`);
    const { exitCode, stdout, stderr, ending } = await runProgram("ipmitool", [
      ...["-I", "lanplus", "-H", hostOf(url), "-p", url.port || "623", "-U", bmc_username],
      ...suite === null ? [] : ["-C", String(suite)],
      // By default it sends a command again after one second, which a slow BMC may then do twice.
      ...["-N", "4", "-R", "3"],
      // The password is in the environment, since anyone can read a process's arguments.
      "-E",
      ...command,
    ], { timeoutMs: MINUTE, signal: this.signal, env: { IPMITOOL_PASSWORD: this.password } })
      .catch((error) => {
        if (errorCode(error) !== "ENOENT") throw error;
        throw new MusterError("conflict", "IPMI needs ipmitool, and the server does not have it");
      });
    if (exitCode === 0) return stdout;
    if (ending !== "exited" || /Unable to establish/.test(stderr)) {
      throw new MusterError("unavailable", `cannot open an IPMI session with ${address}`, {
        hint: "Check its address, user name, password and cipher suite.",
      });
    }
    const said = oneLine(stderr || stdout, 300);
    throw new MusterError(BMC_REFUSED, `the BMC refused "${command.join(" ")}": ${said}`);
  }
}
