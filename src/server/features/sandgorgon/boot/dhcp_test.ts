import assert from "node:assert/strict";
import { dhcpConfig } from "./dhcp.ts";

const BOOT_URL = "http://10.0.0.2:8480";
const POOL = { subnet: "10.0.0.9/23", range: "10.0.0.100-10.0.1.20" };

Deno.test("ISC dhcpd gives iPXE the server, and each firmware its loader", () => {
  const text = dhcpConfig({ format: "isc", ...POOL }, BOOT_URL);
  assert.match(
    text,
    /subnet 10\.0\.0\.0 netmask 255\.255\.254\.0 \{\n {2}range 10\.0\.0\.100 10\.0\.1\.20;/,
  );
  assert.match(
    text,
    /"iPXE".*8480\/boot\.ipxe.*00:00 .*undionly\.kpxe.*00:07.*00:09.*"ipxe\.efi".*00:0b/s,
  );
});

Deno.test("a query that makes no sense is refused", () => {
  for (
    const [query, message] of [
      [{ subnet: POOL.subnet }, /both/],
      [{ ...POOL, range: "10.0.0.9-10.0.2.1" }, /"range" must be/],
      [{ ...POOL, range: "10.0.1.1-10.0.0.9" }, /"range" must be/],
      [{ format: "isc", interface: "eth0" }, /is for dnsmasq/],
    ]
  ) assert.throws(() => dhcpConfig(query, BOOT_URL), { status: 400, message });
});
