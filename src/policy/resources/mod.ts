import { authorizedKey } from "./authorized_key.ts";
import { block } from "./block.ts";
import { cron } from "./cron.ts";
import { directory } from "./directory.ts";
import { exec } from "./exec.ts";
import { file } from "./file.ts";
import { group } from "./group.ts";
import { ini } from "./ini.ts";
import { line } from "./line.ts";
import { packageType } from "./package.ts";
import type { ResourceType } from "./resource_type.ts";
import { service } from "./service.ts";
import { sudoers } from "./sudoers.ts";
import { symlink } from "./symlink.ts";
import { user } from "./user.ts";

export { attributeNames, type ResourceType } from "./resource_type.ts";

/** Every type of resource, by name. */
export const RESOURCE_TYPES: ReadonlyMap<string, ResourceType> = new Map(
  [
    file,
    directory,
    symlink,
    line,
    block,
    ini,
    packageType,
    service,
    user,
    group,
    authorizedKey,
    sudoers,
    cron,
    exec,
  ].map((type) => [type.name, type]),
);
