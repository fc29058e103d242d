/** Reports as OSCAL assessment results. */
import type { ControlReport, FrameworkReport } from "../../../contract/compliance.ts";
import { timestamp } from "../../../lib/clock.ts";
import { evidenceLines, STATUS_WORDS, waiverLine } from "./wording.ts";

type Json = Record<string, unknown>;

const NAMESPACE = "urn:muster:oscal";

/** Without `findings` each result has an empty list of them, which NIST's schema does not allow. */
export function assessmentResults(
  reports: readonly FrameworkReport[],
  { findings, now }: { findings: boolean; now: number },
): Json {
  const plan = crypto.randomUUID();
  return {
    uuid: crypto.randomUUID(),
    metadata: {
      "title": "Muster compliance assessment",
      "last-modified": timestamp(now),
      "version": "1.0.0",
      "oscal-version": "1.1.2",
    },
    "import-ap": { href: `#${plan}` },
    results: reports.map((report) => resultOf(report, findings)),
    "back-matter": {
      resources: [{
        uuid: plan,
        title: "Continuous assessment",
        description: "There is no separate plan. Muster assesses each control from converged " +
          "configcrates, trait checks and linked documents.",
      }],
    },
  };
}

function resultOf(report: FrameworkReport, withFindings: boolean): Json {
  const { slug, title, counts, controls, generated_at: now } = report;
  const entries = withFindings ? controls.map((control) => entryOf(control, now)) : [];
  const observations = entries.flatMap(({ observation }) => observation ? [observation] : []);
  return {
    uuid: crypto.randomUUID(),
    title: oneLine(title),
    description: report.covers || title,
    start: now,
    props: [prop("framework", slug)],
    "reviewed-controls": {
      "control-selections": [
        { "include-controls": controls.map(({ id }) => ({ "control-id": tokenOf(id) })) },
      ],
    },
    ...observations.length > 0 && { observations },
    findings: entries.map(({ finding }) => finding),
    remarks: `Of ${report.total} controls, ${counts.satisfied} are satisfied, ` +
      `${counts.not_satisfied} not satisfied, ${counts.waived} waived and ` +
      `${counts.no_evidence} without evidence.`,
  };
}

function entryOf(control: ControlReport, now: string): { finding: Json; observation?: Json } {
  const { id, status, scope, waivers } = control;
  const [lines, uuid] = [evidenceLines(control).map(asMarkdown), crypto.randomUUID()];
  const observation = lines.length === 0 ? undefined : {
    uuid,
    description: `The evidence for ${
      asMarkdown(id)
    }, with ${scope.hosts} of ${scope.fleet} hosts in scope.`,
    methods: [...scope.hosts > 0 ? ["TEST"] : [], ...control.documents?.length ? ["EXAMINE"] : []],
    "relevant-evidence": lines.map((description) => ({ description })),
    collected: now,
  };
  const reason = status === "satisfied" ? "pass" : status === "not_satisfied" ? "fail" : "other";
  const finding = {
    uuid: crypto.randomUUID(),
    title: oneLine(`${id} ${control.title}`),
    description: `${STATUS_WORDS[status]}.`,
    props: [prop("control-id", id.trim()), prop("status", status)],
    target: {
      "type": "objective-id",
      "target-id": tokenOf(id),
      "status": { state: status === "satisfied" ? "satisfied" : "not-satisfied", reason },
    },
    ...observation && { "related-observations": [{ "observation-uuid": uuid }] },
    ...waivers.length > 0 && { remarks: waivers.map(waiverLine).map(asMarkdown).join("\n\n") },
  };
  return { finding, observation };
}

function prop(name: string, value: string): Json {
  return { name, ns: NAMESPACE, value };
}

/** An OSCAL id starts with a letter or `_` and has no brackets: `164.312(b)` is `_164.312.b`. */
function tokenOf(id: string): string {
  return id.replace(/[ ()]+/g, ".").replace(/\.+$/, "").replace(/^(?=\p{N})/u, "_");
}

/** OSCAL's prose is Markdown, in which a name must stay text. */
function asMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>]/g, "\\$&");
}

function oneLine(text: string): string {
  return asMarkdown(text.replace(/\s+/g, " ").trim());
}
