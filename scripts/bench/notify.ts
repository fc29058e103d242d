/** What a dead target costs a live one, and the assistant a server: `bench notify [EVENTS]`. */
import type { ValueMap } from "../../src/lib/values.ts";
import { startFleet, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread } from "./benchmark.ts";
import { residentKib } from "./usage.ts";

export async function notify(executables: Executables, [size]: string[]): Promise<Figures> {
  const events = Number(size ?? 200);
  const over = Promise.withResolvers<Response>();
  let heard = (): void => {};
  await using others = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen: () => {} },
    (request) => {
      const { pathname } = new URL(request.url);
      if (pathname === "/dead") return over.promise.then(() => new Response());
      if (pathname === "/live") heard();
      // The model refuses, which is enough to have its libraries loaded and run.
      return new Response("{}", { status: pathname === "/live" ? 200 : 401 });
    },
  );
  using _release = { [Symbol.dispose]: () => over.resolve(new Response()) };
  const url = `http://127.0.0.1:${others.addr.port}`;
  const hook = (name: string): ValueMap => ({ [name]: { type: "webhook", url: `${url}/${name}` } });

  await using fleet = await startFleet({ executables });
  const { server } = fleet;
  const restart = async (settings: ValueMap): Promise<void> => {
    await server.stop();
    server.configure(settings);
    await server.start();
  };
  const mib = (): number => Math.round(residentKib(server.process!.pid) / 1024);
  const figures: Figures = { events };

  await restart({});
  figures.baseline_assistant_off_mib = mib();
  await restart({ ai: { enabled: true, base_url: url } });
  figures.assistant_on_mib = mib();
  await fleet.api.ask({ question: "?" }).catch(() => {});
  figures.after_a_question_mib = mib();

  const cases = { baseline_alone: hook("live"), beside_dead: { ...hook("dead"), ...hook("live") } };
  for (const [name, integrations] of Object.entries(cases)) {
    await restart({ integrations });
    const timings: number[] = [];
    for (let round = 0; round < events; round++) {
      const started = performance.now();
      heard = () => timings.push(performance.now() - started);
      await fleet.api.secretRotated({ path: "bench" });
      await until("the webhook hears", () => timings.length > round, { everyMs: 1 });
    }
    Object.assign(figures, spread(`${name}_cause_to_webhook`, timings));
    await until(
      "that is recorded",
      async () =>
        (await fleet.api.listDeliveries({ target: "live", state: "pending" })).deliveries.length ===
          0,
    );
  }
  return figures;
}
