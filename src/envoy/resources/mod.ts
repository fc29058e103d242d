import { blockProvider } from "./block.ts";
import { directoryProvider } from "./directory.ts";
import { execProvider } from "./exec.ts";
import { fileProvider } from "./file.ts";
import { iniProvider } from "./ini.ts";
import { lineProvider } from "./line.ts";
import type { Provider } from "./provider.ts";
import { symlinkProvider } from "./symlink.ts";

/** The provider of every type of resource, by the type's name. */
export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  [
    fileProvider,
    directoryProvider,
    symlinkProvider,
    lineProvider,
    blockProvider,
    iniProvider,
    execProvider,
  ]
    .map((provider) => [provider.type.name, provider]),
);
