import { Buffer } from "node:buffer";
import { basename, join } from "node:path";
import { z } from "zod/v4";
import { KIB, MIB } from "../../lib/bytes.ts";
import { MINUTE } from "../../lib/duration.ts";
import { checkSchema } from "../../lib/schema_issues.ts";
import { commandForScript, tidyScript } from "../../lib/script.ts";
import { clip } from "../../lib/text.ts";
import { isMarked } from "../../lib/values.ts";
import { custom } from "../../policy/resources/custom.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { readWhole } from "../../policy/tree/files.ts";
import { type Change, FailureWithOutput, type Host, provider } from "./provider.ts";
import { runScript, trustedScript } from "./system/scripts.ts";

type Attributes = AttributesOf<typeof custom>;

const TIMEOUTS_MS = { check: MINUTE, apply: 10 * MINUTE };
const finding = z.object({
  changed: z.boolean(),
  action: z.enum(["created", "updated", "removed"]).optional(),
  summary: z.string().optional(),
  diff: z.string().optional(),
});

export const customProvider = provider(custom, {
  async check(attributes, host): Promise<Change | undefined> {
    const { changed, action, summary = "differs", diff } = await ask(attributes, host);
    if (!changed) return undefined;
    return {
      action: action ?? (attributes.state === "absent" ? "removed" : "updated"),
      summary: clip(summary, 500),
      diff: diff && clip(diff, 16 * KIB),
      async apply(): Promise<string> {
        const output = (await call("apply", attributes, host)).trimEnd().slice(-8000);
        const after = await ask(attributes, { ...host, notified: false });
        if (!after.changed) return output;
        const left = clip(after.summary ?? "a difference", 500);
        throw new FailureWithOutput(`it applied, and its check still finds: ${left}`, output);
      },
    };
  },
});

async function ask(attributes: Attributes, host: Host): Promise<z.output<typeof finding>> {
  const printed = await call("check", attributes, host);
  let answer: unknown;
  try {
    answer = JSON.parse(printed);
  } catch {
    const expected = 'its check must print JSON, such as {"changed": false}';
    throw new FailureWithOutput(expected, clip(printed, 2000));
  }
  const checked = checkSchema(finding, answer, "the answer");
  if (checked.ok) return checked.value;
  throw new Error(`in the answer to its check, ${checked.issues[0]!.message}`);
}

async function call(verb: "check" | "apply", attributes: Attributes, host: Host): Promise<string> {
  const { source, executable, state, id = null, params = {} } = attributes;
  const request = { protocol: 1, action: verb, state, id, params, notified: host.notified };
  using cleanup = new DisposableStack();
  let command: string[];
  if (source === undefined) command = [trustedScript(executable!, host)];
  else {
    const folder = Deno.makeTempDirSync({ prefix: "muster-custom-" });
    cleanup.defer(() => Deno.removeSync(folder, { recursive: true }));
    const [path, bytes] = [
      join(folder, basename(source)),
      tidyScript(readWhole(host.source(source))),
    ];
    Deno.writeFileSync(path, bytes, { mode: 0o700 });
    command = commandForScript(path, bytes);
  }
  const printed = await runScript([...command, verb], host, {
    name: `${source ?? executable} ${verb}`,
    input: Buffer.from(JSON.stringify(request, plain) + "\n"),
    timeoutMs: TIMEOUTS_MS[verb],
    mostBytes: MIB,
  });
  return new TextDecoder().decode(printed);
}

/** `yes` is true. A number whose spelling matters, as `1.10` and `0644` do, is text. */
function plain(_key: string, value: unknown): unknown {
  if (!isMarked(value)) return value;
  return value["!"] === "spelled" && typeof value.value === "boolean" ? value.value : value.text;
}
