import { type RemoteSession, scrierApi } from "../contract/scrier.ts";
import { MusterError } from "../lib/errors.ts";
import { sleep } from "../lib/timers.ts";
import { call, type InputOf } from "./call.ts";
import { attach, type Attachment } from "./relay.ts";
import type { Connection } from "./transport.ts";

export type SessionRequest = InputOf<typeof scrierApi.openRemoteSession>;

/** Opens a remote session, waits until it is ready, and attaches to it. */
export async function openSession(
  connection: Connection,
  request: SessionRequest,
): Promise<Attachment & { session: RemoteSession }> {
  let session = await call(connection, scrierApi.openRemoteSession, request);
  const id = session.session_id;
  for (let waitMs = 20; session.status !== "ready"; waitMs = Math.min(waitMs * 1.5, 500)) {
    if (session.status === "error") {
      throw new MusterError("unavailable", `${session.hostname}: ${session.error}`);
    }
    await sleep(waitMs);
    session = await call(connection, scrierApi.remoteSessionStatus, { id });
  }
  return { ...await attach(connection, id), session };
}
