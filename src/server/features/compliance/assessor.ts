import type {
  ControlReport,
  FrameworkReport,
  FrameworkSummary,
  HostFinding,
} from "../../../contract/compliance.ts";
import type { ComplianceDocument } from "../../../contract/documents.ts";
import { timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { count } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { controlKey, type ControlName } from "../../../policy/compliance/control_id.ts";
import type { Framework } from "../../../policy/compliance/framework.ts";
import type { TreeCompliance } from "../../../policy/compliance/load.ts";
import type { Documents } from "../documents/mod.ts";
import { type Case, countStatuses, judge } from "./judge.ts";
import { Survey, type SurveyDeps } from "./survey.ts";

export interface AssessorDeps extends SurveyDeps {
  /** What the tree in force says. */
  stated(): TreeCompliance;
  documents: Pick<Documents, "linkedTo" | "open">;
}

/** One framework at one moment. */
export interface Assessment {
  report: FrameworkReport;
  /** Those that the report names. */
  documents: ComplianceDocument[];
  /** Worked out again when asked, since all of them together are large. */
  hostsOf(control: ControlReport): HostFinding[];
}

/** A control is satisfied only by evidence that its reader is shown. */
export interface Readership {
  seesDocuments: boolean;
}

export const WHOLE: Readership = { seesDocuments: true };

export function summaryOf(
  { slug, title, covers, source, total, counts }: FrameworkReport,
): FrameworkSummary {
  return { slug, title, covers, source, total, counts };
}

export class Assessor {
  readonly #survey: Survey;

  constructor(private readonly deps: AssessorDeps) {
    this.#survey = new Survey(deps);
  }

  /** The frameworks that `compliance.standards` selects. */
  get selected(): Framework[] {
    const { catalog } = this.deps.stated();
    const { standards } = this.deps.settings.compliance;
    return [...new Set(standards.length > 0 ? standards : catalog.slugs)]
      .flatMap((slug) => catalog.find(slug) ?? []);
  }

  /** A name there may be of a framework that is yet to be published, so it stops no start. */
  get unknownStandards(): string[] {
    const { slugs } = this.deps.stated().catalog;
    return this.deps.settings.compliance.standards.filter((slug) => !slugs.includes(slug));
  }

  /** Throws a 404 for one that is unknown or not selected. */
  require(slug: string): Framework {
    const framework = this.deps.stated().catalog.require(slug, "notFound");
    if (this.selected.includes(framework)) return framework;
    throw new MusterError("notFound", `compliance.standards does not select ${framework.slug}`);
  }

  async assessOne(slug: string, readership: Readership): Promise<Assessment> {
    return (await this.assess([this.require(slug)], readership))[0]!;
  }

  async assess(frameworks: Framework[], readership: Readership): Promise<Assessment[]> {
    const stated = this.deps.stated();
    const checks = [...this.selected, ...frameworks]
      .flatMap(({ controls }) => [...controls.values()].flatMap(({ checks }) => checks));
    const fleet = await this.#survey.take(stated, new Set(checks));
    const assessments: Assessment[] = [];
    for (const framework of frameworks) {
      assessments.push(await this.#assess(framework, { stated, fleet, ...readership }));
    }
    return assessments;
  }

  async #assess(
    { slug, title, covers, source, controls }: Framework,
    { stated, fleet, seesDocuments }: Readership & Pick<Case, "fleet"> & { stated: TreeCompliance },
  ): Promise<Assessment> {
    const byControl = <T>(
      items: Iterable<T>,
      names: (item: T) => readonly ControlName[],
    ): Map<string, T[]> => {
      const found = new Map<string, T[]>();
      for (const item of items) {
        const own = names(item).filter(({ framework }) => framework === slug);
        for (const key of new Set(own.map(({ control_id }) => controlKey(control_id)))) {
          if (controls.has(key)) found.set(key, [...found.get(key) ?? [], item]);
        }
      }
      return found;
    };
    const crates = byControl(stated.tags, ([, names]) => names);
    const waivers = byControl(stated.waivers, (waiver) => [waiver]);
    const linked = byControl(this.deps.documents.linkedTo(slug), ({ links }) => links);
    const documents = [...new Set([...linked.values()].flat())];
    const now = this.deps.clock();
    const caseOf = (key: string): Case => ({
      control: controls.get(key)!,
      configcrates: crates.get(key)?.map(([name]) => name) ?? [],
      documents: seesDocuments
        ? (linked.get(key) ?? []).map(({ id, filename, sha256 }) => ({ id, filename, sha256 }))
        : undefined,
      waivers: waivers.get(key) ?? [],
      fleet,
      now,
    });

    const [pause, reports] = [slicer(), [] as ControlReport[]];
    for (const key of controls.keys()) {
      reports.push(judge(caseOf(key)).report);
      await pause();
    }
    const withheld = !seesDocuments && documents.length > 0;
    return {
      documents: seesDocuments ? documents : [],
      hostsOf: ({ id }) => judge(caseOf(controlKey(id))).hosts,
      report: {
        slug,
        title,
        covers,
        source,
        total: reports.length,
        counts: countStatuses(reports),
        generated_at: timestamp(now),
        hosts: fleet.length,
        warnings: withheld
          ? [
            `${slug} has ${
              count(documents.length, "linked document")
            }, which this report neither ` +
            "shows nor counts, because that needs the permission compliance.read",
          ]
          : [],
        controls: reports,
      },
    };
  }
}
