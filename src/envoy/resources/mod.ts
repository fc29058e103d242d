import { limited } from "./limits.ts";
import type { Provider } from "./provider.ts";

/** Each is loaded when a policy first uses it, which spares start-up time and memory. */
const LOADERS: Record<string, () => Promise<Provider>> = {
  file: async () => (await import("./file.ts")).fileProvider,
  directory: async () => (await import("./directory.ts")).directoryProvider,
  symlink: async () => (await import("./symlink.ts")).symlinkProvider,
  line: async () => (await import("./line.ts")).lineProvider,
  block: async () => (await import("./block.ts")).blockProvider,
  ini: async () => (await import("./ini.ts")).iniProvider,
  package: async () => (await import("./package.ts")).packageProvider,
  service: async () => (await import("./service.ts")).serviceProvider,
  user: async () => (await import("./user.ts")).userProvider,
  group: async () => (await import("./group.ts")).groupProvider,
  authorized_key: async () => (await import("./authorized_key.ts")).authorizedKeyProvider,
  sudoers: async () => (await import("./sudoers.ts")).sudoersProvider,
  cron: async () => (await import("./cron.ts")).cronProvider,
  json: async () => (await import("./json.ts")).jsonProvider,
  yaml: async () => (await import("./yaml.ts")).yamlProvider,
  download: async () => (await import("./download.ts")).downloadProvider,
  artifact: async () => (await import("./artifact.ts")).artifactProvider,
  archive: async () => (await import("./archive.ts")).archiveProvider,
  git: async () => (await import("./git.ts")).gitProvider,
  repository: async () => (await import("./repository.ts")).repositoryProvider,
  systemd_unit: async () => (await import("./systemd_unit.ts")).systemdUnitProvider,
  wait_for: async () => (await import("./wait_for.ts")).waitForProvider,
  hostname: async () => (await import("./hostname.ts")).hostnameProvider,
  hosts_entry: async () => (await import("./hosts_entry.ts")).hostsEntryProvider,
  timezone: async () => (await import("./timezone.ts")).timezoneProvider,
  sysctl: async () => (await import("./sysctl.ts")).sysctlProvider,
  kernel_module: async () => (await import("./kernel_module.ts")).kernelModuleProvider,
  mount: async () => (await import("./mount.ts")).mountProvider,
  swap: async () => (await import("./swap.ts")).swapProvider,
  firewall: async () => (await import("./firewall.ts")).firewallProvider,
  ca_certificate: async () => (await import("./ca_certificate.ts")).caCertificateProvider,
  assert: async () => (await import("./assert.ts")).assertProvider,
  custom: async () => (await import("./custom.ts")).customProvider,
  reboot: async () => (await import("./reboot.ts")).rebootProvider,
  exec: async () => (await import("./exec.ts")).execProvider,
};
const loaded = new Map<string, Provider>();

/** The provider of a type of resource. Throws if there is none. */
export async function providerOf(type: string): Promise<Provider> {
  if (!Object.hasOwn(LOADERS, type)) throw new Error(`this envoy has no resource type "${type}"`);
  if (!loaded.has(type)) loaded.set(type, limited(await LOADERS[type]!()));
  return loaded.get(type)!;
}
