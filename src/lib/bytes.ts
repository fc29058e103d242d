export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

/** Writes a size as `512 B`, `8 MiB` or `1.5 GiB`. */
export function formatBytes(bytes: number): string {
  for (
    const [unit, size] of [["TiB", 1024 * GIB], ["GiB", GIB], ["MiB", MIB], ["KiB", KIB]] as const
  ) {
    if (bytes >= size) return `${Number((bytes / size).toFixed(1))} ${unit}`;
  }
  return `${bytes} B`;
}

/** Reads `1048576`, `50MiB` or `5 GB` as bytes. Anything else is `undefined`. */
export function parseBytes(text: string): number | undefined {
  const [, amount, prefix, binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?)b|b)?$/i.exec(text) ?? [];
  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.round(Number(amount) * (binary ? KIB : 1000) ** power);
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}
