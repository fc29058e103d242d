import { block } from "./block.ts";
import { directory } from "./directory.ts";
import { exec } from "./exec.ts";
import { file } from "./file.ts";
import { ini } from "./ini.ts";
import { line } from "./line.ts";
import type { ResourceType } from "./resource_type.ts";
import { symlink } from "./symlink.ts";

export { attributeNames, type ResourceType } from "./resource_type.ts";

/** Every type of resource, by name. */
export const RESOURCE_TYPES: ReadonlyMap<string, ResourceType> = new Map(
  [file, directory, symlink, line, block, ini, exec].map((type) => [type.name, type]),
);
