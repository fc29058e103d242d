import type { Command } from "commander";
import type { Question } from "../contract/assistant.ts";
import { examples } from "../lib/command_line.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { askLine, interactive, misuse, readStdin } from "../lib/prompts.ts";
import { paint, print, printFacts, printJson, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show } from "./define.ts";

export function addAskCommand(program: Command): void {
  program.command("ask [question...]")
    .description("Ask the assistant about the fleet. Without a question, hold a conversation.")
    .option("--envoy <hostname>", "the host that it is about")
    .option("--status", "show which model is asked, and ask nothing")
    .option("--json", "print the server's response as JSON")
    .addHelpText("after", examples('muster ask "which hosts fail, and why?"'))
    .action(async (words: string[], { envoy, status, json }) => {
      if (status) {
        return show({ json }, await (await server()).assistantStatus(), (own) =>
          printFacts({
            Assistant: own.enabled ? paint("green", "on") : "off; see ai.enabled in server.yaml",
            Model: `${own.model}, at ${own.provider}`,
            Context: own.context_mode,
          }));
      }
      const context = { envoy };
      if (words.length === 0 && interactive() && !json) return converse(context);
      const question = words.join(" ") || (interactive() ? "" : await readStdin());
      if (!question.trim()) throw misuse("Give a question, as arguments or on standard input.");
      if (json) printJson(await (await server()).ask({ question, context }));
      else await printAnswer({ question, context });
    });
}

async function converse(context: Question["context"]): Promise<void> {
  const history: NonNullable<Question["history"]> = [];
  while (true) {
    const question = await askLine("Your question, or nothing to end", "a question");
    if (!question) return;
    try {
      const content = await printAnswer({ question, context, history: history.slice(-20) });
      history.push({ role: "user", content: question }, { role: "assistant", content });
    } catch (error) {
      remark(paint("red", describeError(error)));
    }
  }
}

/** Prints each line as it is completed, and gives the whole answer. */
async function printAnswer(question: Question): Promise<string> {
  const aside = (text: string): unknown => Deno.stderr.isTerminal() && remark(paint("dim", text));
  let [answer, printed, told] = ["", 0, 0];
  const printUpTo = (end: number): void => {
    if (end >= printed) print(answer.slice(printed, end));
    printed = Math.max(printed, end + 1);
  };
  const [{ call }, { askForEvents }, { findConnection }] = await Promise.all([
    import("../client/call.ts"),
    import("../contract/assistant.ts"),
    import("./server_access.ts"),
  ]);
  for await (const event of await call(findConnection(), askForEvents, question)) {
    if (event.type === "status") {
      for (const tool of event.tools_called.slice(told)) aside(`looking at ${tool}`);
      told = event.tools_called.length;
    } else if (event.type === "delta") {
      answer += event.text;
      printUpTo(answer.lastIndexOf("\n"));
    } else {
      if (printed < answer.length) printUpTo(answer.length);
      if (event.type === "error") throw new MusterError("unavailable", event.message);
      aside(count(event.tokens_used, "token"));
      return answer;
    }
  }
  throw new MusterError("unavailable", "the server ended the answer early");
}
