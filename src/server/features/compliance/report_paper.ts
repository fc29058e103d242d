import type {
  ControlReport,
  ControlStatus,
  FrameworkReport,
} from "../../../contract/compliance.ts";
import { count } from "../../../lib/text.ts";
import { VERSION } from "../../../lib/version.ts";
import { BUILT_IN } from "../../../policy/compliance/built_in.ts";
import type { Block, Cell, Ink, Paper } from "../../platform/paper/paper.ts";
import { evidenceLines, STATUS_WORDS, waiverLine } from "./wording.ts";

const INKS: Record<ControlStatus, Ink> = {
  satisfied: "good",
  waived: "info",
  not_satisfied: "bad",
  no_evidence: "idle",
};

const METHOD = "A control is satisfied when all of its evidence passes on every host in its " +
  "scope, or when no host is in its scope and a document is linked to it. Its scope is the hosts " +
  "that its configcrates and trait checks apply to. Muster does not read the documents. This " +
  "report is evidence for an assessment, and no certification.";
const LABELLED = " The control titles are Muster's own, and its pairing of trait checks with " +
  "controls is model-labelled.";

/** The report that people read. `facts` go at its top. */
export function reportPaper(report: FrameworkReport, facts: [string, string][]): Paper {
  const { title, covers, counts, controls, generated_at } = report;
  const status = (own: ControlStatus): Cell => ({ text: STATUS_WORDS[own], ink: INKS[own] });
  const section = (text: string, columns: [string, number][], rows: Cell[][]): Block[] =>
    rows.length > 0 ? [{ kind: "heading", text }, { kind: "table", columns, rows }] : [];
  const documents = new Map(
    controls.flatMap((own) => own.documents ?? []).map((own) => [own.id, own]),
  );
  const all: [string, string][] = [
    ...facts,
    ["State as of", generated_at],
    ["Controls", `${report.total}. ${covers}`.trim()],
    ["Hosts", String(report.hosts)],
  ];
  return {
    title: `Compliance report: ${title}`,
    subtitle: `${counts.satisfied} of ${count(report.total, "control")} satisfied`,
    footer: `${title} · ${generated_at} · Muster ${VERSION}`,
    blocks: [
      {
        kind: "bar",
        parts: (Object.keys(INKS) as ControlStatus[])
          .map((own) => ({ label: STATUS_WORDS[own], size: counts[own], ink: INKS[own] })),
      },
      { kind: "facts", facts: all.filter(([, value]) => value) },
      ...report.warnings.map((text): Block => ({
        kind: "text",
        text: `Warning: ${text}.`,
        ink: "warn",
      })),
      { kind: "text", text: METHOD + (report.source === BUILT_IN ? LABELLED : ""), ink: "muted" },
      ...section(
        "Failures and waivers",
        [["Control", 18], ["Status", 14], ["Hosts", 68]],
        controls.filter(({ status, waivers }) => status === "not_satisfied" || waivers.length > 0)
          .map((own) => [own.id, status(own.status), exceptionLines(own).join("\n")]),
      ),
      ...section(
        "Controls",
        [["Control", 18], ["Title", 29], ["Status", 14], ["Evidence", 39]],
        controls.map((own) => {
          const { hosts, fleet } = own.scope;
          const scope = hosts > 0 ? [`Scope: ${hosts} of ${count(fleet, "host")}`] : [];
          return [
            own.id,
            own.title,
            status(own.status),
            [...evidenceLines(own), ...scope].join("\n"),
          ];
        }),
      ),
      ...section(
        "Documents",
        [["Name", 34], ["Id and SHA-256", 66]],
        [...documents.values()].map(({ id, filename, sha256 }) => [filename, `${id}\n${sha256}`]),
      ),
    ],
  };
}

function exceptionLines({ exceptions, waivers, scope, host_counts }: ControlReport): string[] {
  const more = scope.hosts - host_counts.satisfied - exceptions.length;
  return [
    ...exceptions.map(({ hostname, status, evidence }) => {
      const faults = evidence.filter(({ result }) => result !== "passed")
        .map(({ name, detail }) => `${name}: ${detail.replace(/\s+/g, " ")}`);
      return `${hostname}${status === "waived" ? " (waived)" : ""}: ${faults.join("; ")}`;
    }),
    ...more > 0 ? [`and ${count(more, "more host")}`] : [],
    ...waivers.map(waiverLine),
  ];
}
