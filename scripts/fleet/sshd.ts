import { Process, run, succeeding } from "./process.ts";
import { type Scratch, until } from "./scratch.ts";
import { requireScratchSystem } from "./scratch_system.ts";

/** Makes a user in the scratch system, and gives their home folder. */
export async function addOsUser(name: string): Promise<string> {
  requireScratchSystem();
  const home = `/var/home-of-${name}`;
  await succeeding(run(["useradd", "-m", "-d", home, "-s", "/bin/bash", "-p", "*", name]));
  return home;
}

/** Makes a key with no passphrase at `path`, and gives its public half. */
export async function makeSshKey(path: string): Promise<string> {
  await succeeding(run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path]));
  return Deno.readTextFileSync(`${path}.pub`).trim();
}

/** A real sshd on a loopback port of the scratch system, with a configuration of its own. */
export async function startSshd(scratch: Scratch, port: number): Promise<Process> {
  requireScratchSystem();
  Deno.mkdirSync("/run/sshd", { recursive: true });
  await makeSshKey(scratch.path("host-key"));
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${scratch.path("host-key")}`,
    "PidFile none",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "PrintMotd no",
    "PrintLastLog no",
    "AcceptEnv LANG",
    "DenyUsers barred",
    "Subsystem sftp internal-sftp",
  ];
  Deno.writeTextFileSync(scratch.path("sshd_config"), `${settings.join("\n")}\n`);
  const sshd = new Process(["/usr/sbin/sshd", "-D", "-e", "-f", scratch.path("sshd_config")]);
  await until("sshd listens", () => {
    if (!sshd.running) throw new Error(`sshd did not start: ${sshd.stderr}`);
    return sshd.stderr.includes("Server listening");
  });
  return sshd;
}

/** For `ssh`, `scp` and `rsync -e`: none of the user's own settings, and no questions. */
export const PLAIN_SSH = [
  "-F/dev/null",
  "-oStrictHostKeyChecking=no",
  "-oUserKnownHostsFile=/dev/null",
  "-oBatchMode=yes",
  "-oLogLevel=error",
];
