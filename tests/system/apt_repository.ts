import { put, sh } from "./scratch_system.ts";

/** Leaves apt with no repository and no settings of this machine's. */
export const forgetRepositories = () =>
  sh("rm -rf /etc/apt/sources.list* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*");

/** Makes a flat repository of the packages in a folder. */
export const indexPackages = (folder) =>
  sh(`cd ${folder}; for file in *.deb; do
    dpkg-deb -f $file; echo "Filename: ./$file"; echo "Size: $(wc -c <$file)"
    echo "SHA256: $(sha256sum $file | cut -c-64)"; echo
  done >Packages`);

/** Gives apt an empty system, and a few empty packages in `/var/repo`. */
export async function localRepository() {
  await forgetRepositories();
  // An empty database keeps it quick, and keeps this system's own triggers out of it.
  await sh("rm -f /var/lib/dpkg/triggers/*; : >/var/lib/dpkg/status; mkdir -p /var/repo");
  put("/etc/apt/sources.list", "deb [trusted=yes] file:/var/repo ./\n");
  for (
    const [name, version] of [["mu-a", "1.10"], ["mu-a", "2.0"], ["mu-b", "1.0"], ["mu-c", "1"]]
  ) {
    const control = `Package: ${name}\nVersion: ${version}\nArchitecture: all\n` +
      `Provides: ${name}-virtual\nMaintainer: none\nDescription: test\n`;
    put("/var/build/DEBIAN/control", control);
    await sh(`dpkg-deb -b /var/build /var/repo/${name}_${version}.deb`);
  }
  await indexPackages("/var/repo");
}
