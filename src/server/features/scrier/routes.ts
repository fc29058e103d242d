import { existsSync } from "node:fs";
import { api } from "../../../contract/api.ts";
import { sha256OfFile } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import type { Caller } from "../../platform/caller.ts";
import { download } from "../../platform/http/download.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { Deps } from "./deps.ts";
import { ownerOf } from "./owners.ts";
import type { Recordings } from "./recordings.ts";
import type { Sessions } from "./sessions.ts";
import * as store from "./store.ts";

export function sessionRoutes({ db }: Deps, sessions: Sessions): Handler[] {
  const refused = (caller: Caller, { message }: Error, about?: object): void =>
    db.write((tx) => tx.audit(caller, "scrier.refused", clip(message, 500), about));

  /** Puts whatever `attempt` is refused for in the audit chain. */
  const audited = async <T>(
    caller: Caller,
    about: object,
    attempt: () => T,
  ): Promise<Awaited<T>> => {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof MusterError) refused(caller, error, about);
      throw error;
    }
  };
  const named = (id: string): object => ({ session_id: clip(id, 64) });

  const ways = [
    handle(api.openRemoteSession, (context) => {
      const { body, caller } = context;
      const { envoy_id, protocol, port } = body;
      return audited(caller, { envoy_id, protocol, port }, () => sessions.open(body, context));
    }),
    handle(api.attachRemoteSession, (context) => {
      const { params: { id }, caller } = context;
      return audited(caller, named(id), () => sessions.attach(id, context));
    }),
  ];
  return [
    ...ways.map((handler) => ({ ...handler, forbade: refused })),
    handle(
      api.remoteSessionStatus,
      ({ params: { id }, caller }) =>
        audited(caller, named(id), () => sessions.view(sessions.own(id, caller))),
    ),
    handle(
      api.closeRemoteSession,
      ({ params: { id }, caller }) => audited(caller, named(id), () => sessions.close(id, caller)),
    ),
    handle(api.listRemoteSessions, ({ query, caller }) => {
      const { rows, total } = store.sessionsOf(db, ownerOf(caller), query);
      return { sessions: rows.map((row) => sessions.view(row)), total };
    }),
  ];
}

export function recordingRoutes({ db }: Deps, recordings: Recordings): Handler[] {
  const recorded = (id: string): store.SessionRow => {
    const row = store.findSession(db, id);
    if (row?.recording_sha256) return row;
    throw new MusterError("notFound", `there is no recording "${clip(id, 64)}"`);
  };
  return [
    handle(api.listRecordings, ({ query }) => {
      const { rows, total } = store.recordedSessions(db, query);
      return { recordings: rows.map((row) => store.viewOf(row)), total };
    }),
    handle(api.getRecording, ({ params }) => store.viewOf(recorded(params.id))),
    handle(api.downloadRecording, async ({ params, caller }) => {
      const row = recorded(params.id);
      const path = recordings.pathOf(row.id);
      if (!existsSync(path)) {
        throw new MusterError("gone", `the recording's file ${path} is missing`);
      }
      if (await sha256OfFile(path) !== row.recording_sha256) {
        throw new MusterError("conflict", `${path} has been changed since it was recorded`);
      }
      const summary = `${row.username}'s ${store.describeSession(row)}`;
      db.write((tx) => tx.audit(caller, "scrier.recording_read", summary, { session_id: row.id }));
      return download((await Deno.open(path)).readable, {
        filename: `${row.hostname}-${row.id}.cast`,
        type: api.downloadRecording.response.contentType,
      });
    }),
  ];
}
