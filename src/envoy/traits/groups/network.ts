/** How the host can be reached. */
import { type Group, type Probe, requireLinux } from "../probe.ts";

export async function network(probe: Probe): Promise<Group> {
  const interfaces: Record<string, { mac: string; addresses: string[] }> = {};
  const outward = Deno.networkInterfaces()
    .filter(({ address }) => !/^(127\.|::1$|fe80:|169\.254\.)/.test(address));
  for (const { name, mac, cidr } of outward) {
    (interfaces[name] ??= { mac, addresses: [] }).addresses.push(cidr);
  }
  const [route] = (await probe.rows("/proc/net/route"))
    .filter((row) => row[1] === "00000000" && row[7] === "00000000")
    .sort((a, b) => Number(a[6]) - Number(b[6]));
  const ipv4 = outward.filter(({ family }) => family === "IPv4");
  const primary = ipv4.find(({ name }) => name === route?.[0]) ?? ipv4[0] ?? outward[0];
  return {
    hostname: Deno.hostname(),
    ip: primary?.address ?? "127.0.0.1",
    gateway: route?.[2]?.match(/../g)?.reverse().map((byte) => parseInt(byte, 16)).join(".") ?? "",
    nameservers: (await probe.rows("/etc/resolv.conf"))
      .flatMap(([key, address]) => key === "nameserver" && address ? [address] : []),
    interfaces,
  };
}

const TCP_LISTEN = "0A";
const UDP_UNCONNECTED = "07";
const LOOPBACK = /^([0-9A-F]{6}7F|0{24}01000000|0{16}FFFF0000[0-9A-F]{6}7F):/;

export async function listeningPorts(probe: Probe): Promise<Group> {
  requireLinux();
  const sockets = async (protocol: string, state: string): Promise<string[]> =>
    [...await probe.rows(`/proc/net/${protocol}`), ...await probe.rows(`/proc/net/${protocol}6`)]
      .filter((row) => row[3] === state).map((row) => row[1]!);
  const ports = (addresses: string[]): number[] =>
    [...new Set(addresses.map((own) => parseInt(own.split(":")[1]!, 16)))].sort((a, b) => a - b);
  const outward = (addresses: string[]): string[] => addresses.filter((own) => !LOOPBACK.test(own));
  const [tcp, udp] = [await sockets("tcp", TCP_LISTEN), await sockets("udp", UDP_UNCONNECTED)];
  return {
    tcp: ports(tcp),
    udp: ports(udp),
    exposed_tcp: ports(outward(tcp)),
    exposed_udp: ports(outward(udp)),
  };
}

/** Both tools are asked, because legacy iptables rules do not show in nftables. */
export async function firewall({ programs }: Probe): Promise<Group> {
  requireLinux();
  if (programs.has("nft")) {
    const listing = (await programs.lines(["nft", "-j", "list", "ruleset"])).join("");
    const items: { rule?: unknown; chain?: { hook?: string; policy?: string } }[] =
      JSON.parse(listing).nftables;
    const rules = items.filter(({ rule }) => rule).length;
    const drops = items.some(({ chain }) => chain?.hook === "input" && chain.policy === "drop");
    if (rules > 0 || drops) return describeFirewall("nftables", rules, drops);
  }
  const saved = programs.has("iptables-save") ? await programs.lines(["iptables-save"]) : [];
  const rules = saved.filter((line) => line.startsWith("-A ")).length;
  const drops = saved.some((line) => line.startsWith(":INPUT DROP"));
  return describeFirewall(rules > 0 || drops ? "iptables" : "none", rules, drops);
}

function describeFirewall(backend: string, rules: number, drops: boolean): Group {
  return { backend, rules, input_policy: drops ? "drop" : "accept" };
}
