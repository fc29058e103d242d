/** What a server answers its peers. */
import { api } from "../../../contract/api.ts";
import { AUDIT_HEAD_HEADER, REVISION_HEADER } from "../../../contract/peers.ts";
import type { Route } from "../../../contract/route.ts";
import { gzipped } from "../../../lib/byte_streams.ts";
import { MusterError } from "../../../lib/errors.ts";
import { copyOf } from "../../platform/database/copy.ts";
import { type Held, idOf } from "../../platform/holdings.ts";
import { type Admits, handle, type Handler } from "../../platform/http/handler.ts";
import type { Peerage, PeerageDeps } from "./peerage.ts";

export function supplyRoutes(deps: PeerageDeps, peerage: Peerage): Handler[] {
  const { db, holdings, channel, contacts } = deps;
  /** By digest. */
  let listed = new Map<string, Held>();
  const fromStandby = (route: Route): Admits => ({ bearer }) => {
    if (!channel.callerOf(bearer, route)) return false;
    if (peerage.role === "primary") return true;
    throw new MusterError("conflict", "this server is not the primary");
  };
  return [
    handle(api.greetPeer, ({ body: { nonce, role }, bearer }) => {
      const entry = channel.callerOf(bearer, api.greetPeer);
      const contact = contacts.find((own) => own.entry === entry);
      // A request can be replayed, so it is only a reason to go and ask.
      if (contact && contact.heardAs !== role) contact.bell.ring();
      if (contact) contact.heardAs = role;
      return channel.answerGreeting(peerage.standing(), nonce);
    }, ({ bearer }) => channel.callerOf(bearer, api.greetPeer) !== undefined),

    handle(api.pullDatabase, async () => {
      const { revision } = peerage;
      // The open file outlasts its name.
      using copy = await copyOf(db);
      const headers = {
        [REVISION_HEADER]: revision,
        [AUDIT_HEAD_HEADER]: JSON.stringify(copy.head),
      };
      return new Response(gzipped((await Deno.open(copy.path)).readable), { headers });
    }, fromStandby(api.pullDatabase)),

    handle(api.listPeerFiles, async () => {
      const held = (await holdings.listDigested()).filter(({ kept }) => !kept.own);
      listed = new Map(held.map((own) => [own.sha256, own]));
      return {
        kept: holdings.kept().filter(({ own }) => !own).map(idOf),
        files: held.map(({ kept, name, mode, sha256 }) => ({
          kept: idOf(kept),
          name,
          mode,
          sha256,
        })),
      };
    }, fromStandby(api.listPeerFiles)),

    handle(api.pullFile, async ({ params }) => {
      const held = listed.get(params.sha256);
      if (held?.bytes) return new Response(new Uint8Array(held.bytes));
      const file = held && await Deno.open(held.path).catch(() => undefined);
      if (!file) throw new MusterError("notFound", "a file changed on the primary meanwhile");
      return new Response(file.readable);
    }, fromStandby(api.pullFile)),
  ];
}
