import { parseAddress } from "../../../lib/address.ts";
import {
  byteSize,
  duration,
  durationOfAtLeast,
  flag,
  integer,
  listOf,
  nonEmptyText,
  parsed,
  section,
} from "../../../lib/scalars.ts";

const guacdAddress = parsed("an address such as 127.0.0.1:4822", (text) => {
  const address = parseAddress(text);
  return address?.host && address.port ? address : undefined;
});

export const scrierSettings = section({
  enabled: flag.prefault(false).describe("Whether admins may open remote sessions on hosts."),
  allowed_ports: listOf(integer(1, 65535)).prefault([22, 3389, 5900])
    .describe("The ports on a host's loopback that a session may reach."),
  max_sessions: integer(1).prefault(20).describe("How many sessions may be open at once, in all."),
  idle_timeout: durationOfAtLeast("1s").prefault("30m")
    .describe("A session ends when nothing has passed through it for this long."),
  guacd_addr: guacdAddress.optional().meta({ example: "127.0.0.1:4822" })
    .describe("Your guacd, which shows RDP in the browser. It must be able to dial this server."),
  recording_enabled: flag.prefault(false).describe("Whether terminals are recorded."),
  recordings_dir: nonEmptyText.prefault("recordings").describe("The folder of recordings."),
  max_recording_bytes: byteSize.prefault("256MiB")
    .describe("A session ends when its recording would grow past this."),
  retention: duration.prefault("365d")
    .describe("How long ended sessions and their recordings are kept. 0: for ever."),
});
