import { directoryProvider } from "./directory.ts";
import { execProvider } from "./exec.ts";
import { fileProvider } from "./file.ts";
import type { Provider } from "./provider.ts";
import { symlinkProvider } from "./symlink.ts";

/** The provider of every type of resource, by the type's name. */
export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  [fileProvider, directoryProvider, symlinkProvider, execProvider]
    .map((provider) => [provider.type.name, provider]),
);
