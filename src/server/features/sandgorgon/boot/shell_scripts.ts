/** What a booted machine runs. From here on it speaks TLS, and trusts the fleet's authority alone. */
import { api } from "../../../../contract/api.ts";
import { shellWord } from "../../../../lib/shell_word.ts";
import type { Install } from "../record.ts";
import installScript from "./install.sh" with { type: "text" };
import wipeScript from "./wipe.sh" with { type: "text" };

export interface Contact {
  apiUrl: string;
  ca: string;
  assetId: string;
  token: string;
}

export function enrolmentScript(
  { apiUrl, ca, assetId, token }: Contact,
  { hostname, sshKeys }: Install,
  enrollToken: string,
): string {
  return filled(installScript, {
    SERVER: apiUrl,
    CA: ca,
    PROGRESS: apiUrl + api.reportAssetProgress.path.replace("{id}", assetId),
    ASSET_TOKEN: token,
    ENROLL_TOKEN: enrollToken,
    NAME: hostname,
    SSH_KEYS: sshKeys.join("\n"),
  });
}

export function sanitizingScript(
  { apiUrl, ca, assetId, token }: Contact,
  envoy: { url: string; sha256: string },
): string {
  return filled(wipeScript, {
    SERVER: apiUrl,
    CA: ca,
    ASSET: assetId,
    ASSET_TOKEN: token,
    ENVOY_URL: envoy.url,
    ENVOY_SHA256: envoy.sha256,
  });
}

function filled(script: string, values: Record<string, string>): string {
  return script.replace(/^(\w+)=''$/gm, (_, name: string) => `${name}=${shellWord(values[name]!)}`);
}
