import { askSecret, interactive } from "../../lib/prompts.ts";
import type { AskPassphrase } from "../platform/settings/load.ts";

/** From standard input under `--passphrase-stdin`, or from a terminal if the settings need it. */
export function passphraseFrom({ passphraseStdin }: { passphraseStdin?: boolean }): AskPassphrase {
  return async (needed) => {
    if (!passphraseStdin && !(needed && interactive())) return undefined;
    return await askSecret("passphrase", { name: "--passphrase-stdin", given: passphraseStdin });
  };
}
