import { type Address, isWildcardHost } from "../../../lib/address.ts";
import type { Settings } from "./schema.ts";

/** The host that others are told to dial to reach a listener. */
export function advertisedHost({ server }: Settings, listen: Address): string {
  if (server.hostname !== "auto") return server.hostname;
  return isWildcardHost(listen.host) ? Deno.hostname().toLowerCase() : listen.host;
}

/** The names that the server's certificate must carry. */
export function requiredNames(settings: Settings): string[] {
  const { api_listen, grpc_listen, tls_sans } = settings.server;
  const hosts = [api_listen, grpc_listen].map((listen) => advertisedHost(settings, listen));
  return [...new Set([...hosts, ...tls_sans])];
}
