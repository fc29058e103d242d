import { authorizedKeyProvider } from "./authorized_key.ts";
import { blockProvider } from "./block.ts";
import { cronProvider } from "./cron.ts";
import { directoryProvider } from "./directory.ts";
import { execProvider } from "./exec.ts";
import { fileProvider } from "./file.ts";
import { groupProvider } from "./group.ts";
import { iniProvider } from "./ini.ts";
import { lineProvider } from "./line.ts";
import { packageProvider } from "./package.ts";
import type { Provider } from "./provider.ts";
import { serviceProvider } from "./service.ts";
import { sudoersProvider } from "./sudoers.ts";
import { symlinkProvider } from "./symlink.ts";
import { userProvider } from "./user.ts";

/** The provider of every type of resource, by the type's name. */
export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  [
    fileProvider,
    directoryProvider,
    symlinkProvider,
    lineProvider,
    blockProvider,
    iniProvider,
    packageProvider,
    serviceProvider,
    userProvider,
    groupProvider,
    authorizedKeyProvider,
    sudoersProvider,
    cronProvider,
    execProvider,
  ]
    .map((provider) => [provider.type.name, provider]),
);
