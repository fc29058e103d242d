/** The text of our nftables table. Each line ends with whose it is, so the file is its own record. */
import { compareText } from "../../../lib/text.ts";
import type { firewall } from "../../../policy/resources/firewall.ts";
import type { AttributesOf } from "../../../policy/resources/resource_type.ts";
import { MANAGED } from "./drop_in.ts";

type Attributes = AttributesOf<typeof firewall>;

export interface RuleLine {
  statement: string;
  chain: string;
  priority: string;
  rule: string;
}

const DISCOVERY = "icmpv6 type { nd-router-solicit, nd-router-advert, nd-neighbor-solicit, " +
  "nd-neighbor-advert, mld-listener-query, mld-listener-report, mld2-listener-report } accept";
const ALWAYS: Record<string, string[]> = {
  input: ['iifname "lo" accept', DISCOVERY],
  forward: [],
  output: ['oifname "lo" accept', DISCOVERY],
};

export function parseRuleset(text: string): RuleLine[] {
  return [...text.matchAll(/^\s*(\S.*) # (input|forward|output) (\d\d) (\S+)$/gm)]
    .map(([, statement = "", chain = "", priority = "", rule = ""]) => (
      { statement, chain, priority, rule }
    ));
}

/** Loading it replaces the table in one step, or removes it when there are no lines. */
export function writeRuleset(lines: readonly RuleLine[]): string {
  const sorted = lines.toSorted((a, b) => compareText(a.priority + a.rule, b.priority + b.rule));
  const chains = Object.entries(ALWAYS).flatMap(([chain, always]) => {
    const own = sorted.filter((line) => line.chain === chain);
    const [policy, rival] = own.filter(isPolicy);
    if (rival) throw new Error(`${policy!.rule} and ${rival.rule} both set the policy of ${chain}`);
    const body = [
      `type filter hook ${chain} priority 0;`,
      ...own.filter(isPolicy).map(textOf),
      "ct state established,related accept",
      ...always,
      ...own.filter((line) => !isPolicy(line)).map(textOf),
    ];
    return own.length > 0 ? [`  chain ${chain} {\n    ${body.join("\n    ")}\n  }\n`] : [];
  });
  const table = chains.length > 0 ? `table inet muster {\n${chains.join("")}}\n` : "";
  return `${MANAGED}table inet muster\ndelete table inet muster\n${table}`;
}

/** The lines of one resource. One that names both families of address needs a line for each. */
export function linesOf(attributes: Attributes): RuleLine[] {
  const { rule, chain, policy, port, protocol, from, to, action = "accept" } = attributes;
  const line = (statement: string): RuleLine => (
    { statement, chain, rule, priority: String(attributes.priority).padStart(2, "0") }
  );
  if (policy) return [line(`policy ${policy};`)];

  const set = (items: string[]): string => `{ ${items.join(", ")} }`;
  const families = from || to ? ["ip", "ip6"] : [""];
  const statements = families.flatMap((family) => {
    const [sources, destinations] = [from, to]
      .map((all) => all?.filter((own) => own.includes(":") === (family === "ip6")));
    if (sources?.length === 0 || destinations?.length === 0) return [];
    return [
      attributes.interface && `${chain === "output" ? "o" : "i"}ifname "${attributes.interface}"`,
      sources && `${family} saddr ${set(sources)}`,
      destinations && `${family} daddr ${set(destinations)}`,
      port
        ? `${protocol ?? "tcp"} dport ${set(port)}`
        : protocol && `meta l4proto ${protocol === "icmp" ? "{ icmp, ipv6-icmp }" : protocol}`,
      action,
    ].filter(Boolean).join(" ");
  });
  if (statements.length === 0) {
    throw new Error('"from" and "to" have no family of address in common');
  }
  return statements.map(line);
}

function isPolicy({ statement }: RuleLine): boolean {
  return statement.startsWith("policy ");
}

function textOf({ statement, chain, priority, rule }: RuleLine): string {
  return `${statement} # ${chain} ${priority} ${rule}`;
}
