import { Buffer } from "node:buffer";

/** Makes this process another program, with the same id and environment. Returns if it cannot. */
export function replaceProcess(path: string, args: string[]): void {
  const libc = Deno.dlopen(Deno.build.os === "darwin" ? "libSystem.B.dylib" : "libc.so.6", {
    execv: { parameters: ["buffer", "buffer"], result: "i32" },
  });
  const words = [path, ...args].map((word) => new Uint8Array(Buffer.from(`${word}\0`)));
  const pointers = words.map((word) => Deno.UnsafePointer.value(Deno.UnsafePointer.of(word)));
  libc.symbols.execv(words[0]!, new BigUint64Array([...pointers, 0n]));
  libc.close();
}
