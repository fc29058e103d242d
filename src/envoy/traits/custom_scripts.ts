/** The custom traits' scripts, as the server last sent them. */
import { z } from "zod/v4";
import {
  CUSTOM_TRAITS_DOCUMENT,
  scriptsHeldNotice,
  traitScripts,
} from "../../contract/custom_traits.ts";
import { openDocument } from "../../contract/signed_document.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Link } from "../link/link.ts";
import type { Credentials } from "../state/credentials.ts";
import type { StateFolder } from "../state/folder.ts";
import { customCollector } from "./custom.ts";
import type { TraitKeeper } from "./keeper.ts";

const stored = z.object({
  envoyId: z.string(),
  serial: z.number(),
  era: z.number().default(0),
  hash: z.string(),
  scripts: traitScripts,
});

const fileOf = (state: StateFolder): JsonFile<z.output<typeof stored>> =>
  state.file("custom-traits.json", stored);

/** Gives a keeper the scripts that are stored, unless they came with an identity that has gone. */
export function useStoredScripts(
  traits: TraitKeeper,
  state: StateFolder,
): z.output<typeof stored> | undefined {
  const found = fileOf(state).readIfSound();
  const identity = found && state.identity.readIfSound();
  const own = identity?.envoyId === found?.envoyId && !identity?.revoked ? found : undefined;
  traits.replace("custom", customCollector(own?.scripts ?? [], state.at("scripts")));
  return own;
}

interface Deps {
  state: StateFolder;
  credentials: Credentials;
  link: Link;
  traits: TraitKeeper;
}

export function followScripts({ state, credentials, link, traits }: Deps): void {
  let held = useStoredScripts(traits, state);
  link.on("connected", () => link.notify(scriptsHeldNotice, { hash: held?.hash ?? "" }));
  link.onDocument(CUSTOM_TRAITS_DOCUMENT, (document) => {
    const { identity: { envoyId }, era } = credentials;
    const { content, hash } = openDocument(document, {
      kind: CUSTOM_TRAITS_DOCUMENT,
      envoyId,
      leastSerial: held?.era === era ? held.serial : 0,
      keys: credentials.trust.policy_keys,
    });
    const { serial } = document;
    fileOf(state).write({ envoyId, serial, era, hash, scripts: traitScripts.parse(content) });
    held = useStoredScripts(traits, state);
    void traits.current(["custom"]).then(() => link.checkInNow());
  });
}
