/**
 * Requests and answers over a socket, one at a time. A frame is two lengths, JSON, and the raw
 * content of the value's `bytes` field, if it has one.
 */
import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { formatDuration, SECOND } from "../lib/duration.ts";
import { describeError, MusterError, STATUS } from "../lib/errors.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { clip } from "../lib/text.ts";

export interface Verb<Asked, Answer> {
  name: string;
  asked: z.ZodType<Asked>;
  answer: z.ZodType<Answer>;
}

export function verb<Asked extends z.ZodRawShape, Answer extends z.ZodRawShape>(
  name: string,
  asked: Asked,
  answer: Answer,
): Verb<z.output<z.ZodObject<Asked>>, z.output<z.ZodObject<Answer>>> {
  return { name, asked: z.object(asked), answer: z.object(answer) };
}

export const bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);

const PART_LIMIT = 4 * MIB;
const IDLE_MS = 10 * SECOND;

const head = z.object({
  verb: z.string().optional(),
  value: z.record(z.string(), z.unknown()).optional(),
  raw: z.boolean().optional(),
  error: z.object({ status: z.int(), message: z.string(), hint: z.string().optional() }).optional(),
});
type Frame = Omit<z.output<typeof head>, "value"> & { value?: unknown };

export function writeFrame(socket: Duplex, frame: Frame): void {
  const { bytes: raw, ...value } = (frame.value ?? {}) as { bytes?: Uint8Array };
  const json = Buffer.from(JSON.stringify({ ...frame, value, raw: raw !== undefined }));
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(json.length);
  lengths.writeUInt32BE(raw?.length ?? 0, 4);
  socket.write(Buffer.concat([lengths, json]));
  if (raw?.length) socket.write(raw);
}

/** Calls `receive` with each frame. What is malformed or too large ends the connection. */
function readFrames(socket: Duplex, receive: (frame: Frame) => void): void {
  const parser = (function* (): Generator<Buffer> {
    while (true) {
      const lengths = Buffer.alloc(8);
      yield lengths;
      const [json, raw] = [0, 4].map((at) => lengths.readUInt32BE(at)).map((length) => {
        if (length > PART_LIMIT) throw new Error("a frame is too large");
        return Buffer.allocUnsafeSlow(length);
      }) as [Buffer, Buffer];
      yield json;
      if (raw.length > 0) yield raw;
      const frame = head.parse(JSON.parse(json.toString()));
      receive(frame.raw ? { ...frame, value: { ...frame.value, bytes: raw } } : frame);
    }
  })();
  let [wanted, filled]: [Buffer, number] = [parser.next().value, 0];
  socket.on("error", () => {}).on("end", () => socket.destroy()).on("data", (data: Buffer) => {
    try {
      for (let at = 0; at < data.length && !socket.destroyed;) {
        const copied = data.copy(wanted, filled, at);
        [at, filled] = [at + copied, filled + copied];
        if (filled === wanted.length) [wanted, filled] = [parser.next().value, 0];
      }
    } catch {
      socket.destroy();
    }
  });
}

/** The other end of a connection. `closed` aborts when it has gone. */
export type Asker<Who> = Who & { closed: AbortSignal };

/** The verbs that one kind of connection may use. */
export class Service<Who extends object> {
  readonly #handlers = new Map<string, (value: unknown, asker: Asker<Who>) => unknown>();

  on<Asked, Answer>(
    { name, asked }: Verb<Asked, Answer>,
    respond: (asked: Asked, asker: Asker<Who>) => NoInfer<Answer> | Promise<NoInfer<Answer>>,
  ): void {
    this.#handlers.set(name, (value, asker) => {
      const checked = checkSchema(asked, value, "the request");
      if (!checked.ok) throw new MusterError("invalid", checked.issues[0]!.message);
      return respond(checked.value, asker);
    });
  }

  /** `who` says who is asking, or is the shape of a first frame that will. */
  serve(socket: Duplex, who: Who | z.ZodType<Who>): void {
    const gone = new AbortController();
    socket.on("close", () => gone.abort());
    let asker = who instanceof z.ZodType ? undefined : { ...who, closed: gone.signal };
    let busy = false;
    readFrames(socket, ({ verb: name = "", value }) => {
      if (!asker) {
        asker = { ...(who as z.ZodType<Who>).parse(value), closed: gone.signal };
        return;
      }
      // One that asks on without reading would have its answers pile up here.
      if (busy || socket.writableLength > PART_LIMIT) throw new Error("it did not wait");
      busy = true;
      void this.#answer(name, value, asker).then((frame) => {
        busy = false;
        if (!socket.destroyed) writeFrame(socket, frame);
      });
    });
  }

  async #answer(name: string, value: unknown, asker: Asker<Who>): Promise<Frame> {
    try {
      const respond = this.#handlers.get(name);
      if (!respond) throw new MusterError("notFound", `this version cannot "${clip(name, 64)}"`);
      return { value: await respond(value, asker) };
    } catch (error) {
      return {
        error: error instanceof MusterError
          ? { status: error.status, message: error.message, hint: error.hint }
          : { status: STATUS.internal, message: describeError(error) },
      };
    }
  }
}

export interface Patience {
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Whatever can be asked. */
export interface Callee {
  call<Asked, Answer>(
    verb: Verb<Asked, Answer>,
    asked: NoInfer<Asked>,
    patience?: Patience,
  ): Promise<Answer>;
}

/** The asking end of one connection. Giving up on a call ends it. */
export class Line implements Callee, Disposable {
  #waiting: PromiseWithResolvers<Frame> | undefined;

  /** `name` is the other end's, for errors. */
  constructor(private readonly socket: Duplex, private readonly name: string) {
    readFrames(socket, (frame) => this.#waiting!.resolve(frame));
    socket.on("close", () => this.#fail("closed the connection"));
  }

  get open(): boolean {
    return !this.socket.destroyed;
  }

  async call<Asked, Answer>(
    { name, answer }: Verb<Asked, Answer>,
    asked: NoInfer<Asked>,
    { timeoutMs, signal }: Patience = {},
  ): Promise<Answer> {
    signal?.throwIfAborted();
    const waiting = this.#waiting = Promise.withResolvers();
    const late = (): void => this.#fail(`did not answer within ${formatDuration(timeoutMs!)}`);
    const timer = timeoutMs === undefined ? undefined : setTimeout(late, timeoutMs);
    const leave = (): void => this.#fail("was no longer waited for");
    signal?.addEventListener("abort", leave);
    try {
      if (this.open) writeFrame(this.socket, { verb: name, value: asked });
      else this.#fail("closed the connection");
      const { value, error } = await waiting.promise;
      if (error) throw new MusterError(error.status, clip(error.message, 900), error);
      const parsed = answer.safeParse(value);
      if (parsed.success) return parsed.data;
      throw new MusterError("unavailable", `${this.name} gave an answer that cannot be read`);
    } finally {
      this.#waiting = undefined;
      clearTimeout(timer);
      signal?.removeEventListener("abort", leave);
    }
  }

  [Symbol.dispose](): void {
    this.socket.destroy();
  }

  #fail(why: string): void {
    this.#waiting?.reject(new MusterError("unavailable", `${this.name} ${why}`));
    this.socket.destroy();
  }
}

/** As many connections to one place as there are calls at once. An idle one closes after a while. */
export class Pool implements Callee, Disposable {
  readonly #idle = new Map<Line, ReturnType<typeof setTimeout>>();
  readonly #busy = new Set<Line>();
  #disposed = false;

  constructor(private readonly dial: () => Promise<Line>) {}

  async call<Asked, Answer>(
    verb: Verb<Asked, Answer>,
    asked: NoInfer<Asked>,
    patience?: Patience,
  ): Promise<Answer> {
    const line = this.#takeIdle() ?? await this.dial();
    if (this.#disposed) line[Symbol.dispose]();
    this.#busy.add(line);
    try {
      return await line.call(verb, asked, patience);
    } finally {
      this.#busy.delete(line);
      if (line.open) this.#idle.set(line, setTimeout(() => this.#drop(line), IDLE_MS));
    }
  }

  [Symbol.dispose](): void {
    this.#disposed = true;
    for (const line of [...this.#idle.keys(), ...this.#busy]) this.#drop(line);
  }

  #takeIdle(): Line | undefined {
    for (const [line, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(line);
      if (line.open) return line;
    }
  }

  #drop(line: Line): void {
    clearTimeout(this.#idle.get(line));
    this.#idle.delete(line);
    line[Symbol.dispose]();
  }
}
