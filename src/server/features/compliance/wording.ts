/** A control's standing in plain English, for reports and exports. */
import type { ControlReport, ControlStatus } from "../../../contract/compliance.ts";
import { count } from "../../../lib/text.ts";

export const STATUS_WORDS: Record<ControlStatus, string> = {
  satisfied: "Satisfied",
  not_satisfied: "Not satisfied",
  waived: "Waived",
  no_evidence: "No evidence",
};

/** A line for each piece of evidence that applies to any host, and for each document. */
export function evidenceLines({ configcrates, traits, documents = [] }: ControlReport): string[] {
  const tallied = (name: string, { passed, failed, unknown }: typeof configcrates[0]): string[] => {
    const parts = Object.entries({ passed, failed, unknown }).filter(([, hosts]) => hosts > 0)
      .map(([result, hosts]) => `${result} on ${count(hosts, "host")}`);
    return parts.length > 0 ? [`${name}: ${parts.join(", ")}`] : [];
  };
  return [
    ...configcrates.flatMap((own) => tallied(`Configcrate ${own.name}`, own)),
    ...traits.flatMap((own) => tallied(`Check ${own.name}`, own)),
    ...documents.map(({ filename, sha256 }) =>
      `Document ${filename} (SHA-256 ${sha256.slice(0, 12)})`
    ),
  ];
}

export function waiverLine(waiver: ControlReport["waivers"][0]): string {
  const { match, reason, approved_by, expires, expired } = waiver;
  const end = expires ? `${expired ? "expired" : "expires"} ${expires}` : "no expiry";
  return `Waiver for ${match.join(", ")}: ${reason} (approved by ${
    approved_by || "nobody named"
  }, ${end})`;
}
