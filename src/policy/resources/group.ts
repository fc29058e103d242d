import { flag } from "../../lib/scalars.ts";
import { accountId, accountName, presence } from "./attributes.ts";
import { resourceType } from "./resource_type.ts";

export const group = resourceType({
  name: "group",
  summary: "A local group. Its members are declared on each `user`.",
  example: "group: developers\ngid: 3000",
  attributes: () => ({
    group: accountName.describe("Its name."),
    state: presence,
    gid: accountId.optional().describe("Its id. Changing it changes no file's group."),
    system: flag.default(false).describe("A new group gets an id from the system's range."),
  }),
  leaves: ({ group }) => [{ name: group }],
});
