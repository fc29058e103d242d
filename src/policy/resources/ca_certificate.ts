import { nonEmptyText } from "../../lib/scalars.ts";
import { presence, shortName } from "./attributes.ts";
import { oneWhenPresent, resourceType } from "./resource_type.ts";

export const caCertificate = resourceType({
  name: "ca_certificate",
  summary: "An authority in the host's trust store, which is then rebuilt.",
  example: "certificate: corporate\nsource: corporate-ca.pem",
  attributes: () => ({
    certificate: shortName.describe("Tells this one from others on the host."),
    state: presence,
    content: nonEmptyText.optional().describe("One certificate, as PEM."),
    source: nonEmptyText.optional().describe("Or a path under `files/` with one, as PEM or DER."),
  }),
  assets: { source: "files" },
  claims: "certificate",
  conflicts: (given) => oneWhenPresent(given, ["content", "source"]),
});
