import { freePort, lacks, Process, until } from "./mod.ts";

export const lacksMailpit = lacks("mailpit");

/** A real mail server on loopback, with its messages in a scratch folder. It is not started yet. */
export function mailpit(scratch, ...flags) {
  const [port, apiPort] = [freePort(), freePort()];
  const get = (path) => fetch(`http://127.0.0.1:${apiPort}/api/v1/${path}`);
  let process;
  const own = {
    settings: {
      host: "127.0.0.1",
      port,
      tls: false,
      from: "Muster <muster@example.org>",
      recipients: ["ops@example.org"],
    },
    async start() {
      process = new Process([
        ...["mailpit", "--disable-version-check", "--smtp-disable-rdns"],
        ...["--smtp", `127.0.0.1:${port}`, "--listen", `127.0.0.1:${apiPort}`],
        ...["--database", scratch.path(`mail-${port}.db`), ...flags],
      ]);
      await until("mailpit is up", async () => {
        if (!process.running) throw new Error(process.stdout + process.stderr);
        const listens = (port) =>
          Deno.connect({ hostname: "127.0.0.1", port }).then((own) => !own.close(), () => false);
        return await listens(port) && await listens(apiPort);
      });
    },
    /** Oldest first, without their bodies. */
    async list() {
      return (await (await get("messages?limit=500")).json()).messages.reverse();
    },
    /** Waits for a message by its subject, and gives all of it. */
    async untilMail(subject) {
      const { ID } = await until(
        `a mail matches ${subject}`,
        async () => (await own.list()).find(({ Subject }) => subject.test(Subject)),
        { everyMs: 100, limitMs: 90_000 },
      );
      const message = await (await get(`message/${ID}`)).json();
      return {
        ...message,
        to: message.To.map(({ Address }) => Address),
        headers: await (await get(`message/${ID}/headers`)).json(),
        part: async (id) => (await get(`message/${ID}/part/${id}`)).bytes(),
      };
    },
    [Symbol.asyncDispose]: async () => await process?.[Symbol.asyncDispose](),
  };
  return own;
}
