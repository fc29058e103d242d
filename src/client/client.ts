import { api } from "../contract/api.ts";
import { type Methods, methodsFor } from "./methods.ts";
import type { Connection } from "./transport.ts";

/** One method for each route of the contract. */
export type Client = Methods<typeof api>;

export function createClient(connection: Connection): Client {
  return methodsFor(api, connection);
}
