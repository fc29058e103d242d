import { type Command, InvalidArgumentError, Option } from "commander";
import { examples } from "../lib/command_line.ts";
import { readStdin } from "../lib/prompts.ts";
import { print, printJson } from "../lib/terminal.ts";

interface Options {
  method?: string;
  data?: string;
}

/** For the routes that are meant for programs, and so have no command of their own. */
export function addApiCommand(program: Command): void {
  program.command("api").description("Call any route of the API, and print its response")
    .argument("<path>", "with any query", pathArgument)
    .addOption(
      new Option("--method <method>", "(default: GET, or POST with --data)")
        .choices(["GET", "POST", "PUT", "DELETE"]),
    )
    .option("--data <json>", 'the body, or "-" for standard input')
    .option("--json", "print JSON as JSON, which is also the default")
    .addHelpText(
      "after",
      examples(
        "muster api /api/v1/openapi.json",
        "muster api /metrics",
        `muster api /api/v1/secrets/accessed --data '{"path": "db/password"}'`,
      ),
    )
    .action(callRoute);
}

async function callRoute(path: string, { method, data }: Options): Promise<void> {
  const [{ refusal, toResponse }, { exchange }, { findConnection }] = await Promise.all([
    import("../client/call.ts"),
    import("../client/transport.ts"),
    import("./server_access.ts"),
  ]);
  const body = data === "-" ? await readStdin() : data;
  const answer = await exchange(findConnection(), {
    method: method ?? (body === undefined ? "GET" : "POST"),
    path,
    headers: body === undefined ? {} : { "content-type": "application/json" },
    body,
  });
  if (answer.statusCode! >= 300) throw await refusal(answer);
  const [response, type] = [toResponse(answer), answer.headers["content-type"] ?? ""];
  if (type.startsWith("application/json")) printJson(await response.json());
  else if (type.startsWith("text/") && Deno.stdout.isTerminal()) print(await response.text());
  else await (await import("./saving.ts")).save(response, { output: "-" });
}

function pathArgument(text: string): string {
  if (/^\/[!-~]*$/.test(text)) return text;
  throw new InvalidArgumentError("Give a path such as /api/v1/envoys, with %20 for a space.");
}
