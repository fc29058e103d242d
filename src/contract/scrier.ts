/** Remote sessions: a shell or a desktop on a host, through its envoy. */
import { z } from "zod/v4";
import { pageLimit, pageOffset, time } from "./fields.ts";
import { route } from "./route.ts";
import { osUserName } from "./scrier_stream.ts";

export const USUAL_PORTS = { ssh: 22, rdp: 3389, vnc: 5900 } as const;

/** A WebSocket client that names this subprotocol sends and gets {@link Control} messages. */
export const RELAY_PROTOCOL = "muster.scrier.v1";

const cells = z.int().min(1).max(1000);
const pixels = z.int().min(0).max(16384);

/** The text messages of the relay, as JSON. Its binary messages are the session's bytes. */
export const control = z.discriminatedUnion("type", [
  z.object({ type: z.literal("taken"), bytes: z.int().min(0) }),
  z.object({ type: z.literal("end") }),
  z.object({ type: z.literal("resize"), cols: cells, rows: cells }),
  z.object({
    type: z.literal("closed"),
    reason: z.string(),
    failed: z.boolean(),
    exit_code: z.int().optional(),
  }),
]);
export type Control = z.output<typeof control>;
export type Ending = Omit<Extract<Control, { type: "closed" }>, "type">;

/** `undefined` for a message that this version does not know. */
export function readControl(text: string): Control | undefined {
  try {
    return control.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

const protocol = z.enum(["ssh", "rdp", "vnc"]);
const status = z.enum(["waiting", "connecting", "ready", "error"]);
const relay = z.enum(["terminal", "raw", "guacamole"])
  .describe("What the WebSocket carries: a shell's text, the TCP connection, or guacd's protocol");

const connectRequest = z.strictObject({
  envoy_id: z.string().min(1).max(254).describe("An id or a hostname"),
  protocol,
  port: z.int().min(0).max(65535).optional().describe("Default, or 0: 22, 3389 or 5900"),
  width: pixels.optional().describe("In pixels, of a desktop through guacd or of a terminal"),
  height: pixels.optional(),
  ssh_public_key: z.string().trim().max(16384)
    .regex(
      /^((ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/]+=*( \P{Cc}*)?)?$/u,
      "must be one OpenSSH public key",
    )
    .optional().describe("Its holder speaks SSH over the relay"),
  client: z.enum(["browser", "cli", "proxy"]).default("browser").describe(
    "`proxy` always gets the raw relay, with the stored key. So does `cli`, except for SSH when " +
      "no key is stored or terminals are recorded",
  ),
  cols: cells.default(80),
  rows: cells.default(24),
  term: z.string().regex(/^[\w.+-]{1,64}$/, "must be a terminal type").default("xterm-256color"),
  command: z.string().min(1).max(8192).optional().describe(
    "What a terminal runs, if not a shell. With the raw relay only `cli` may give one, which it " +
      "runs itself",
  ),
  username: z.string().max(256).optional().describe("For RDP through guacd"),
  password: z.string().max(1024).optional().describe("For RDP through guacd. It is not stored"),
});
export type ConnectRequest = z.output<typeof connectRequest>;

const remoteSession = z.object({
  session_id: z.string(),
  status: status.describe("A session that has ended is `error`, with `ended_at`"),
  error: z.string().optional(),
  username: z.string(),
  envoy_id: z.string(),
  hostname: z.string(),
  protocol,
  port: z.int(),
  relay,
  os_user: z.string().describe("Empty unless the protocol is SSH"),
  recorded: z.boolean(),
  created_at: time,
  attached_at: time.nullable(),
  ended_at: time.nullable(),
  recording: z.object({ sha256: z.string(), bytes: z.int() }).nullable(),
});
export type RemoteSession = z.output<typeof remoteSession>;

const mapping = z.object({
  username: z.string(),
  os_user: z.string().describe("Empty when there is none"),
  has_ssh_key: z.boolean(),
});
export type OsUserMapping = z.output<typeof mapping>;

const page = z.object({
  limit: pageLimit(50, 500),
  offset: pageOffset,
});

export const scrierApi = {
  openRemoteSession: route({
    method: "POST",
    path: "/api/v1/scrier/connect",
    summary: "Open a remote session on a host",
    access: "admin",
    body: connectRequest,
    response: remoteSession,
  }),
  remoteSessionStatus: route({
    method: "GET",
    path: "/api/v1/scrier/sessions/{id}/status",
    summary: "Show a remote session of your own",
    access: "admin",
    response: remoteSession,
  }),
  attachRemoteSession: route({
    method: "GET",
    path: "/ws/scrier/{id}",
    summary: "Attach a WebSocket to a ready remote session of your own, once",
    access: "admin",
    response: { contentType: "application/octet-stream" },
  }),
  listRemoteSessions: route({
    method: "GET",
    path: "/api/v1/scrier/sessions",
    summary: "List your own remote sessions, the open ones first",
    access: "admin",
    query: page,
    response: z.object({ sessions: z.array(remoteSession), total: z.int() }),
  }),
  closeRemoteSession: route({
    method: "DELETE",
    path: "/api/v1/scrier/sessions/{id}",
    summary: "End a remote session of your own",
    access: "admin",
    response: remoteSession,
  }),
  listRecordings: route({
    method: "GET",
    path: "/api/v1/scrier/recordings",
    summary: "List everyone's ended sessions that have a recording",
    access: "admin",
    query: page,
    response: z.object({ recordings: z.array(remoteSession), total: z.int() }),
  }),
  getRecording: route({
    method: "GET",
    path: "/api/v1/scrier/recordings/{id}",
    summary: "Show what a recording is of",
    access: "admin",
    response: remoteSession,
  }),
  downloadRecording: route({
    method: "GET",
    path: "/api/v1/scrier/recordings/{id}/cast",
    summary: "Download a recording as asciicast v2, once its digest has been checked",
    access: "admin",
    response: { contentType: "application/x-asciicast" },
  }),
  listOsUsers: route({
    method: "GET",
    path: "/api/v1/scrier/users",
    summary: "List the admins, and the OS user that each logs in as",
    access: "admin",
    response: z.object({ users: z.array(mapping) }),
  }),
  setOsUser: route({
    method: "PUT",
    path: "/api/v1/scrier/users/{username}/osuser",
    summary: "Set the OS user that an admin logs in as",
    access: "admin",
    body: z.strictObject({
      os_user: z.string().trim()
        .refine(
          (name) => name === "" || osUserName.safeParse(name).success,
          "must be the name of a user on the hosts",
        )
        .refine((name) => name.toLowerCase() !== "root", "must not be root")
        .describe("Empty removes the mapping"),
    }),
    response: mapping,
  }),
};
