/** What can be told about a template without a host to render it for. */
import { Output, type Template, Tokenizer, TypeGuards } from "liquidjs";
import { createEngine, explainLiquidError } from "./engine.ts";
import { ShellContext } from "./shell_context.ts";

export interface Inspection {
  /** Its line and column count within the text. */
  fault?: { message: string; line?: number; column?: number };
  /** Names that must be defined whichever way the template goes, as `["vars", "port"]`. */
  needs: string[][];
  /** Every name in it, as far as it is written out. */
  mentions: string[][];
}

const engine = createEngine({ usual: String, unquoted: String });

export function inspectTemplate(text: string, { command }: { command: boolean }): Inspection {
  try {
    return { ...namesIn(engine.parse(text)), fault: command ? quotingFault(text) : undefined };
  } catch (error) {
    return { fault: explainLiquidError(error), needs: [], mentions: [] };
  }
}

function namesIn(templates: Template[]): Omit<Inspection, "fault"> {
  const { globals, variables } = engine.analyzeSync(templates, { partials: false });
  const unconditional = templates.filter((template) =>
    template instanceof Output && template.value.filters[0]?.name !== "default"
  );
  return {
    needs: engine.globalVariableSegmentsSync(unconditional, { partials: false }).map(writtenOut)
      .filter(([root]) => root !== undefined && Object.hasOwn(globals, root)),
    // An `assign` that hides `vars` may be in a branch that is not taken.
    mentions: Object.values({ ...globals, vars: variables.vars ?? [] }).flat().map(({ segments }) =>
      writtenOut(segments)
    ),
  };
}

/** The parts of a name up to the first that only a host can work out, or that is an index. */
function writtenOut(name: readonly unknown[]): string[] {
  const dynamic = name.findIndex((segment) => typeof segment !== "string");
  return name.slice(0, dynamic < 0 ? undefined : dynamic).map(String);
}

/** A value is substituted as a quoted word, which protects nothing inside other quotes. */
function quotingFault(command: string): Inspection["fault"] {
  const shell = new ShellContext();
  const atBlockStart: (string | undefined)[] = [];
  let branchesDisagree = false;
  for (const token of new Tokenizer(command).readTopLevelTokens(engine.options)) {
    // What is left once `{{-` and `-%}` have trimmed it: a lost line end can prolong a comment.
    if (TypeGuards.isHTMLToken(token)) shell.read(token.getContent());
    else if (TypeGuards.isTagToken(token)) {
      if (/^(if|unless|case|for|capture|comment)$/.test(token.name)) {
        atBlockStart.push(shell.hazard);
      } else if (/^(els|when|end(?!raw))/.test(token.name)) {
        const before = token.name.startsWith("end") ? atBlockStart.pop() : atBlockStart.at(-1);
        branchesDisagree ||= before !== shell.hazard;
      }
    } else if (!/\|\s*unquoted\s*-?\}\}$/.test(token.getText())) {
      const hazard = branchesDisagree ? "after a tag that leaves a shell quote open" : shell.hazard;
      if (hazard) {
        const advice = "Each value is quoted for you as one word, so write it bare";
        return { message: `${token.getText()} stands ${hazard}. ${advice}` };
      }
      shell.word();
    }
  }
}
