/** Through libc, since the runtime takes `O_EXCL` to mean "create", and has no `ioctl`. */

const READ_ONLY_EXCLUSIVE = 0o2000200;
const BLKFLSBUF = 0x1261n;
const EBUSY = 16;
const EACCES = 13;

const SYMBOLS = {
  __errno_location: { parameters: [], result: "pointer" },
  open: { parameters: ["buffer", "i32"], result: "i32" },
  ioctl: { parameters: ["i32", "u64", "u64"], result: "i32", nonblocking: true },
  close: { parameters: ["i32"], result: "i32" },
} as const;

let library: Deno.DynamicLibrary<typeof SYMBOLS> | undefined;

export interface Claim extends Disposable {
  /** Drops the kernel's copy of the device, so that what is read next is the disk's. */
  dropCache(): Promise<void>;
}

/**
 * The kernel refuses this while the disk or a partition of it is mounted, in any namespace, or is
 * swap, or is held by LVM, RAID or dm-crypt. It then refuses those until we let go.
 */
export function claimExclusively(path: string): Claim {
  const libc = (library ??= Deno.dlopen("libc.so.6", SYMBOLS)).symbols;
  const errno = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(libc.__errno_location()!, 4));
  const descriptor = libc.open(new TextEncoder().encode(`${path}\0`), READ_ONLY_EXCLUSIVE);
  const code = errno[0];
  if (descriptor < 0) {
    if (code === EBUSY) throw new Error(`${path} is mounted or in use`);
    throw new Error(
      `cannot open ${path}: ${code === EACCES ? "this needs root" : `errno ${code}`}`,
    );
  }
  return {
    async dropCache(): Promise<void> {
      if (await libc.ioctl(descriptor, BLKFLSBUF, 0n) === 0) return;
      throw new Error(`cannot drop the kernel's cache of ${path}`);
    },
    [Symbol.dispose]: () => void libc.close(descriptor),
  };
}
