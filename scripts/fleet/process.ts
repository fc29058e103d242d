import { join } from "node:path";
import { ROOT } from "../paths.ts";

/** The start of a command line for each program. */
export interface Executables {
  muster: string[];
  envoy: string[];
}

/** Those that `deno task test` built, or else the source. */
export function defaultExecutables(): Executables {
  const built = (variable: string, entry: string): string[] => {
    const path = Deno.env.get(variable);
    return path ? [path] : [Deno.execPath(), "run", "-A", "--quiet", join(ROOT, entry)];
  };
  return {
    muster: built("MUSTER_TEST_SERVER", "main.ts"),
    envoy: built("MUSTER_TEST_ENVOY", "src/envoy/main.ts"),
  };
}

export interface Launch {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
}

export interface Finished {
  code: number;
  stdout: string;
  stderr: string;
}

/** The operator's own variables would point these processes at the operator's own server. */
const INHERITED_BY_MISTAKE = /^(VIGO_CONFIG_FILE|MUSTER_(URL|TOKEN|CA|STATE_DIR|ENROLL_TOKEN))$/;
/** So would what `muster login` saved for them. */
const NO_SAVED_LOGIN = { XDG_CONFIG_HOME: "/nonexistent" };

/** A process that we started, with all that it has printed. */
export class Process implements AsyncDisposable {
  stdout = "";
  stderr = "";
  running = true;
  readonly finished: Promise<Finished>;
  readonly #child: Deno.ChildProcess;

  constructor([program, ...args]: string[], { cwd, env, stdin }: Launch = {}) {
    const inherited = Object.entries(Deno.env.toObject()).filter(([name]) =>
      !INHERITED_BY_MISTAKE.test(name)
    );
    const child = this.#child = new Deno.Command(program!, {
      args,
      cwd,
      clearEnv: true,
      env: { ...Object.fromEntries(inherited), NO_COLOR: "1", ...NO_SAVED_LOGIN, ...env },
      stdin: stdin === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    if (stdin !== undefined) new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
    const collect = async (name: "stdout" | "stderr"): Promise<void> => {
      for await (const text of child[name].pipeThrough(new TextDecoderStream())) this[name] += text;
    };
    this.finished = Promise.all([child.status, collect("stdout"), collect("stderr")]).then(
      ([{ code }]) => {
        this.running = false;
        return { code, stdout: this.stdout, stderr: this.stderr };
      },
    );
  }

  get pid(): number {
    return this.#child.pid;
  }

  signal(signal: Deno.Signal): void {
    try {
      this.#child.kill(signal);
    } catch {
      // It has ended already.
    }
  }

  stop(signal: Deno.Signal = "SIGTERM"): Promise<Finished> {
    this.signal(signal);
    return this.finished;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop("SIGKILL");
  }
}

export function run(command: string[], launch?: Launch): Promise<Finished> {
  return new Process(command, launch).finished;
}

/** The standard output of a command that must succeed. */
export async function succeeding(command: Promise<Finished>): Promise<string> {
  const { code, stdout, stderr } = await command;
  if (code !== 0) throw new Error(`a command exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}
