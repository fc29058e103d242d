import { Chips, type Html, withQuery } from "../../../console/mod.ts";

export function crateHref(configcrate: string): string {
  return withQuery("/config/search", { configcrate });
}

/** Configcrates, each linked to where it is used. */
export function Crates({ names }: { names: string[] }): Html {
  return <Chips names={names} href={crateHref} most={40} />;
}
