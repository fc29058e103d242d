import { standIn } from "./stand_in.ts";

const SSE = { "content-type": "text/event-stream" };
const framed = (items) =>
  items.map((item) =>
    `${item.type ? `event: ${item.type}\n` : ""}data: ${
      typeof item === "string" ? item : JSON.stringify(item)
    }\n\n`
  ).join("");
/** In pieces, as a model writes. */
const pieces = (text) => text.match(/.{1,7}/gs) ?? [];

/** Each gives the start of a reply, and its end. A reply uses 10 tokens. */
const WIRES = {
  "/v1/messages"({ text = "", calls = [], length }) {
    const block = (content_block, deltas) => (index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
    const blocks = [
      text &&
      block({ type: "text", text: "" }, pieces(text).map((text) => ({ type: "text_delta", text }))),
      ...calls.map(([name, input = {}]) =>
        block(
          { type: "tool_use", id: `toolu_${crypto.randomUUID()}`, name, input: {} },
          pieces(JSON.stringify(input)).map((partial_json) => ({
            type: "input_json_delta",
            partial_json,
          })),
        )
      ),
    ].filter(Boolean);
    const usage = { input_tokens: 7, output_tokens: 0 };
    const message = {
      id: "msg_1",
      type: "message",
      role: "assistant",
      model: "m",
      content: [],
      usage,
    };
    const stop_reason = length ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    return [
      [{ type: "message_start", message }, ...blocks.flatMap((own, index) => own(index))],
      [
        {
          type: "message_delta",
          delta: { stop_reason, stop_sequence: null },
          usage: { output_tokens: 3 },
        },
        { type: "message_stop" },
      ],
    ];
  },
  "/v1/chat/completions"({ text = "", calls = [], length }) {
    const base = { id: "c1", object: "chat.completion.chunk", created: 1, model: "m" };
    const chunk = (delta, finish_reason = null) => ({
      ...base,
      choices: [{ index: 0, delta, finish_reason }],
    });
    return [
      [
        chunk({ role: "assistant" }),
        ...pieces(text).map((content) => chunk({ content })),
        ...calls.flatMap(([name, input = {}], index) =>
          [
            {
              id: `call_${crypto.randomUUID()}`,
              type: "function",
              function: { name, arguments: "" },
            },
            ...pieces(JSON.stringify(input)).map((part) => ({ function: { arguments: part } })),
          ].map((part) => chunk({ tool_calls: [{ index, ...part }] }))
        ),
      ],
      [
        chunk({}, length ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
        {
          ...base,
          choices: [],
          usage: { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 },
        },
        "[DONE]",
      ],
    ];
  },
};

/**
 * Stands where a language model would, and speaks Anthropic's and OpenAI's protocols. It gives the
 * replies of its script in turn, and then the last one for ever. A reply has `text` and `calls`, or
 * is a `status`. It may be `cut` off, `garbled`, or `hang` before its end.
 */
export function scriptedModel(tls) {
  let script = [];
  const server = standIn((seen) => {
    const reply = script[Math.min(server.requests.length, script.length) - 1];
    if (reply.status) {
      const error = { type: "some_error", message: reply.message ?? "no" };
      const init = { status: reply.status, headers: { "retry-after": "0" } };
      return Response.json({ type: "error", error }, init);
    }
    const [start, end] = WIRES[seen.path](reply).map(framed);
    if (reply.hang) return server.hang(seen, start, SSE);
    const rest = reply.cut ? "" : reply.garbled ? `data: {"oh\n\n${end}` : end;
    return new Response(start + rest, { headers: SSE });
  }, tls);
  return Object.assign(server, {
    play(...replies) {
      [script, server.requests.length] = [replies, 0];
    },
    /** What the tools have told it, by its last request. */
    results: () =>
      server.requests.at(-1).json.messages.flatMap(({ role, content }) =>
        role === "tool"
          ? [content]
          : [content].flat().filter((own) => own?.type === "tool_result").map((own) => own.content)
      ),
    /** The names of the tools that it was last offered. */
    offered: () =>
      (server.requests.at(-1).json.tools ?? []).map((tool) => tool.name ?? tool.function.name),
  });
}
