import { MINUTE } from "../../lib/duration.ts";
import { runShell } from "../../lib/process.ts";
import { clip } from "../../lib/text.ts";
import { requestReboot } from "../tasks/reboot.ts";

/** What a `reboot` resource asks for. */
export interface RebootRequest {
  resource: string;
  reason: string;
  group: string;
  at_once: number;
  command?: string;
}

/** Where a `reboot` resource takes its request. */
export interface RebootDesk {
  /** `justBack` lasts until the host has converged after a reboot that it asked for. */
  standing(): { pending: boolean; justBack?: boolean; failure?: string };
  ask(request: RebootRequest): Promise<void>;
}

/** Returns once the system has taken the request. */
export async function carryOut({ command }: RebootRequest, signal: AbortSignal): Promise<void> {
  if (command === undefined) return requestReboot(signal);
  const { exitCode, stderr } = await runShell(command, {
    cwd: "/",
    timeoutMs: 10 * MINUTE,
    signal,
  });
  if (exitCode === 0) return;
  const fate = exitCode === null ? "did not end by itself" : `exited with ${exitCode}`;
  throw new Error(clip(`the command ${fate}${stderr.trim() && `: ${stderr.trim()}`}`, 500));
}

/** For a host with no server, which has nobody to take turns with. */
export class LoneDesk implements RebootDesk {
  request: RebootRequest | undefined;

  standing(): { pending: boolean } {
    return { pending: this.request !== undefined };
  }

  ask(request: RebootRequest): Promise<void> {
    this.request = request;
    return Promise.resolve();
  }
}
