/** DHCP configuration. It names no asset and holds no token, so it never needs making again. */
import ipaddr from "ipaddr.js";
import type { DhcpQuery } from "../../../../contract/sandgorgon_boot.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { ENTRY_PATH } from "./links.ts";

/** iPXE for each client architecture of option 93. Firmware uses both 7 and 9 for x86-64. */
const LOADERS = [
  { name: "bios", architectures: [0], file: "undionly.kpxe" },
  { name: "uefi", architectures: [7, 9], file: "ipxe.efi" },
  { name: "uefi-arm64", architectures: [11], file: "ipxe-arm64.efi" },
];

const HEADING = "# Made by Muster. Firmware is given iPXE by TFTP, and iPXE is sent to the server.";

interface Pool {
  network: string;
  mask: string;
  first: string;
  last: string;
}

export function dhcpConfig(query: DhcpQuery, bootUrl: string): string {
  const write = query.format === "isc" ? isc : dnsmasq;
  const lines = write(query, poolOf(query), bootUrl);
  return `${[HEADING, ...lines.filter(Boolean)].join("\n")}\n`;
}

type Lines = (string | undefined)[];

function dnsmasq(query: DhcpQuery, pool: Pool | undefined, bootUrl: string): Lines {
  const { interface: name, router, dns, tftp_root, tftp_server } = query;
  if (tftp_server && tftp_root) throw invalid('"tftp_root" does not apply with "tftp_server"');
  return [
    name && `interface=${name}\nbind-interfaces`,
    pool && `dhcp-range=${pool.first},${pool.last},${pool.mask},12h`,
    // Firmware, iPXE and the installer each have a client id of their own.
    pool && "dhcp-ignore-clid",
    router && `dhcp-option=option:router,${router}`,
    dns && `dhcp-option=option:dns-server,${dns}`,
    tftp_server ? undefined : `enable-tftp\ntftp-root=${tftp_root ?? "/usr/lib/ipxe"}`,
    "dhcp-userclass=set:ipxe,iPXE",
    ...LOADERS.flatMap(({ name, architectures, file }) => [
      ...architectures.map((own) => `dhcp-match=set:${name},option:client-arch,${own}`),
      `dhcp-boot=tag:!ipxe,tag:${name},${file}${tftp_server ? `,,${tftp_server}` : ""}`,
    ]),
    `dhcp-boot=tag:ipxe,${bootUrl}${ENTRY_PATH}`,
  ];
}

function isc(query: DhcpQuery, pool: Pool | undefined, bootUrl: string): Lines {
  const { router, dns, tftp_server } = query;
  for (const name of ["interface", "tftp_root"] as const) {
    if (query[name]) throw invalid(`"${name}" is for dnsmasq: ISC dhcpd has no such setting`);
  }
  const body = [
    pool && `range ${pool.first} ${pool.last};`,
    pool && "ignore-client-uids true;",
    router && `option routers ${router};`,
    dns && `option domain-name-servers ${dns};`,
    `next-server ${tftp_server ?? new URL(bootUrl).hostname};`,
    'if exists user-class and option user-class = "iPXE" {',
    `  filename "${bootUrl}${ENTRY_PATH}";`,
    ...LOADERS.flatMap(({ architectures, file }) => [
      `} elsif ${
        architectures.map((own) => `option client-architecture = 00:0${own.toString(16)}`).join(
          " or ",
        )
      } {`,
      `  filename "${file}";`,
    ]),
    "}",
  ];
  return [
    "option client-architecture code 93 = unsigned integer 16;",
    ...pool
      ? [
        `subnet ${pool.network} netmask ${pool.mask} {`,
        ...body.map((line) => line && `  ${line}`),
        "}",
      ]
      : body,
  ];
}

function poolOf({ subnet, range }: DhcpQuery): Pool | undefined {
  if (!subnet && !range) return undefined;
  if (!subnet || !range) throw invalid('give both "subnet" and "range", or neither');
  const { IPv4 } = ipaddr;
  const cidr = IPv4.parseCIDR(subnet);
  const ends = range.split(/[-,]/).map((end) => end.trim());
  const inside = (end: string): boolean =>
    IPv4.isValidFourPartDecimal(end) && IPv4.parse(end).match(cidr);
  const number = (end: string): number =>
    IPv4.parse(end).octets.reduce((sum, own) => sum * 256 + own);
  const [first, last] = ends;
  if (ends.length !== 2 || !ends.every(inside) || number(first!) > number(last!)) {
    throw invalid(`"range" must be a first and a last address in ${subnet}, with a hyphen between`);
  }
  return {
    network: String(IPv4.networkAddressFromCIDR(subnet)),
    mask: String(IPv4.subnetMaskFromPrefixLength(cidr[1])),
    first: first!,
    last: last!,
  };
}

function invalid(message: string): MusterError {
  return new MusterError("invalid", message);
}
