import type { Readable } from "node:stream";

/** The JSON in each server-sent event of a response. Leaving the loop closes the connection. */
export async function* readEvents(response: Readable): AsyncGenerator<unknown> {
  let partial = "";
  let data: string[] = [];
  for await (const chunk of response.setEncoding("utf8")) {
    const lines: string[] = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    for (const line of lines) {
      if (line.startsWith("data:")) data.push(line.slice(5));
      else if (line.trim() === "" && data.length > 0) {
        yield JSON.parse(data.join("\n"));
        data = [];
      }
    }
  }
}
