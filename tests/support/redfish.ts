/** A Redfish service for one machine, on loopback. `redfishtool` accepts it too. */
import { X509Certificate } from "node:crypto";

const ROOT = "/redfish/v1";
const SYSTEM = `${ROOT}/Systems/1`;
const link = (path) => ({ "@odata.id": path });
const list = (path, ids) => ({
  Name: path,
  Members: ids.map((id) => link(`${path}/${id}`)),
  "Members@odata.count": ids.length,
});
const refusal = (status, Message) =>
  Response.json({
    error: { code: "Base.1.0.GeneralError", "@Message.ExtendedInfo": [{ Message }] },
  }, { status });

/** It borrows a server's certificate. A drive with `erase` offers that, and fails if it throws. */
export function redfish(server, { serial, macs = [], drives = [] }) {
  const tls = { cert: server.read("tls/cert"), key: server.read("tls/key") };
  const tasks = [];
  const resources = () => ({
    "/redfish": { v1: `${ROOT}/` },
    [ROOT]: { RedfishVersion: "1.15.0", Systems: link(`${ROOT}/Systems`) },
    [`${ROOT}/Systems`]: list(`${ROOT}/Systems`, ["1"]),
    [SYSTEM]: {
      Id: "1",
      SerialNumber: serial,
      SKU: null,
      Manufacturer: "Contoso",
      Model: "R240",
      BiosVersion: "2.4.1",
      PowerState: own.power,
      ProcessorSummary: { Count: 2, Model: "Xeon 4314" },
      MemorySummary: { TotalSystemMemoryGiB: 64 },
      Boot: { ...own.boot, "BootSourceOverrideTarget@Redfish.AllowableValues": ["None", "Pxe"] },
      EthernetInterfaces: link(`${SYSTEM}/Ports`),
      Storage: link(`${SYSTEM}/Storage`),
      Actions: {
        "#ComputerSystem.Reset": {
          target: `${SYSTEM}/Actions/Reset`,
          "ResetType@Redfish.AllowableValues": ["On", "ForceOff", "GracefulShutdown", "PowerCycle"],
        },
      },
    },
    // One member a page.
    ...Object.fromEntries(
      [...macs.keys(), macs.length].map((at) => [`${SYSTEM}/Ports${at ? `/page/${at}` : ""}`, {
        ...list(`${SYSTEM}/Ports`, at < macs.length ? [at] : []),
        ...at < macs.length - 1 && { "Members@odata.nextLink": `${SYSTEM}/Ports/page/${at + 1}` },
      }]),
    ),
    ...Object.fromEntries(macs.map((MACAddress, at) => [`${SYSTEM}/Ports/${at}`, { MACAddress }])),
    [`${SYSTEM}/Storage`]: list(`${SYSTEM}/Storage`, ["1"]),
    [`${SYSTEM}/Storage/1`]: {
      Drives: [...drives.keys(), "bay"].map((at) => link(`${SYSTEM}/Drives/${at}`)),
    },
    [`${SYSTEM}/Drives/bay`]: { Id: "bay", Status: { State: "Absent" } },
    ...Object.fromEntries(drives.map(({ serial, erase }, at) => [`${SYSTEM}/Drives/${at}`, {
      SerialNumber: `  ${serial}`,
      Model: "PM893",
      CapacityBytes: 960e9,
      MediaType: "SSD",
      Actions: erase && {
        "#Drive.SecureErase": {
          target: `${SYSTEM}/Drives/${at}/Erase`,
          "SanitizationType@Redfish.AllowableValues": ["CryptographicErase"],
        },
      },
    }])),
  });

  /** A task runs until it has been asked about twice. */
  const taskAnswer = (at) => {
    const task = tasks[at];
    if (++task.asked === 3) {
      try {
        task.drive.erase();
        task.end = { TaskState: "Completed", TaskStatus: "OK" };
      } catch ({ message }) {
        task.end = { TaskState: "Exception", Messages: [{ Message: message }] };
      }
    }
    return {
      ...link(`${ROOT}/Tasks/${at}`),
      TaskState: "Running",
      PercentComplete: 40,
      ...task.end,
    };
  };

  const answer = async (request) => {
    const path = new URL(request.url).pathname.replace(/\/$/, "");
    const { method, headers } = request;
    const body = method === "GET" ? undefined : await request.json();
    own.requests++;
    await own.held;
    if (
      !["/redfish", ROOT].includes(path) &&
      headers.get("authorization") !== `Basic ${btoa("root:calvin 1")}`
    ) {
      return refusal(401, "Not signed in");
    }
    if (method === "PATCH" && path === SYSTEM) {
      if (headers.get("if-match") !== '"7"') return refusal(428, "It needs If-Match");
      own.boot = body.Boot;
      return new Response(null, { status: 204 });
    }
    if (method === "POST" && path === `${SYSTEM}/Actions/Reset`) {
      if ((body.ResetType === "On") === (own.power === "On")) {
        return refusal(409, `It is ${own.power}`);
      }
      own.resets.push(body.ResetType);
      own.power = ["On", "PowerCycle"].includes(body.ResetType) ? "On" : "Off";
      return new Response(null, { status: 204 });
    }
    const drive = drives[/Drives\/(\d+)\/Erase$/.exec(path)?.[1]];
    if (method === "POST" && drive && body.SanitizationType === "CryptographicErase") {
      const at = tasks.push({ drive, asked: 0 }) - 1;
      return Response.json(taskAnswer(at), {
        status: 202,
        headers: { location: `${ROOT}/Monitors/${at}` },
      });
    }
    const task = /Tasks\/(\d+)$/.exec(path)?.[1];
    const found = method === "GET" && (task ? taskAnswer(task) : resources()[path]);
    return found
      ? Response.json({ ...link(path), ...found }, {
        headers: { etag: '"7"', "odata-version": "4.0" },
      })
      : refusal(404, "There is no such resource");
  };

  const listener = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, answer);
  const own = {
    power: "Off",
    boot: { BootSourceOverrideTarget: "None", BootSourceOverrideEnabled: "Disabled" },
    resets: [],
    requests: 0,
    /** Answers wait for this. */
    held: undefined,
    tasks,
    fingerprint: new X509Certificate(tls.cert).fingerprint256.replaceAll(":", "").toLowerCase(),
    /** For an asset. */
    fields: {
      bmc_address: `127.0.0.1:${listener.addr.port}`,
      bmc_username: "root",
      bmc_password: "calvin 1",
    },
    [Symbol.asyncDispose]: () => listener.shutdown(),
  };
  return own;
}
