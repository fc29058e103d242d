/** The options that describe an asset. */
import { type Command, Option } from "commander";
import type { AssetFields } from "../contract/sandgorgon_assets.ts";
import { countArgument } from "../lib/command_line.ts";
import { askSecret } from "../lib/prompts.ts";

interface FieldOptions
  extends Pick<AssetFields, "manufacturer" | "model" | "location" | "firmware"> {
  mac?: string[];
  tag?: string[];
  bmc?: string;
  bmcType?: AssetFields["bmc_type"];
  bmcUsername?: string;
  bmcSecret?: string;
  bmcFingerprint?: string;
  bmcCipherSuite?: number;
  askPassword?: boolean;
  passwordStdin?: boolean;
}

/** For an option that may be repeated, or list several values. */
export function listArgument(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim()).filter(Boolean)];
}

export function withFieldOptions(command: Command): Command {
  return command
    .option("--manufacturer <name>", "who made it")
    .option("--model <name>", "its model")
    .option("--location <text>", "where it stands")
    .option("--mac <address>", "all its MAC addresses; may be repeated", listArgument)
    .option("--tag <name>", "all its tags; may be repeated", listArgument)
    .addOption(new Option("--firmware <kind>", "how IPMI is to boot it").choices(["uefi", "bios"]))
    .option("--bmc <address>", "its BMC's host, with a port if need be")
    .addOption(
      new Option("--bmc-type <type>", "how to reach that").choices(["redfish", "ipmi", "manual"]),
    )
    .option("--bmc-username <name>", "the BMC's user")
    .option("--ask-password", "ask for that user's password")
    .option("--password-stdin", "or read it from standard input")
    .option("--bmc-secret <path>", "or the secret that already holds it")
    .option("--bmc-fingerprint <sha256>", 'of its Redfish certificate; "" pins the next one seen')
    .option("--bmc-cipher-suite <number>", "for IPMI", countArgument);
}

export async function fieldsFrom(options: FieldOptions): Promise<AssetFields> {
  const { manufacturer, model, location, firmware, askPassword, passwordStdin: given } = options;
  return {
    manufacturer,
    model,
    location,
    firmware,
    macs: options.mac,
    tags: options.tag,
    bmc_address: options.bmc,
    bmc_type: options.bmcType,
    bmc_username: options.bmcUsername,
    bmc_secret: options.bmcSecret,
    bmc_fingerprint: options.bmcFingerprint,
    bmc_cipher_suite: options.bmcCipherSuite,
    bmc_password: askPassword || given
      ? await askSecret("BMC's password", { name: "--password-stdin", given })
      : undefined,
  };
}
