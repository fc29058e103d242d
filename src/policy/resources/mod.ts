import { archive } from "./archive.ts";
import { artifact } from "./artifact.ts";
import { assert } from "./assert.ts";
import { authorizedKey } from "./authorized_key.ts";
import { block } from "./block.ts";
import { caCertificate } from "./ca_certificate.ts";
import { cron } from "./cron.ts";
import { custom } from "./custom.ts";
import { directory } from "./directory.ts";
import { json, yaml } from "./document.ts";
import { download } from "./download.ts";
import { exec } from "./exec.ts";
import { file } from "./file.ts";
import { firewall } from "./firewall.ts";
import { git } from "./git.ts";
import { group } from "./group.ts";
import { hostname } from "./hostname.ts";
import { hostsEntry } from "./hosts_entry.ts";
import { ini } from "./ini.ts";
import { kernelModule } from "./kernel_module.ts";
import { line } from "./line.ts";
import { mount } from "./mount.ts";
import { packageType } from "./package.ts";
import { reboot } from "./reboot.ts";
import { repository } from "./repository.ts";
import type { ResourceType } from "./resource_type.ts";
import { service } from "./service.ts";
import { sudoers } from "./sudoers.ts";
import { swap } from "./swap.ts";
import { symlink } from "./symlink.ts";
import { sysctl } from "./sysctl.ts";
import { systemdUnit } from "./systemd_unit.ts";
import { timezone } from "./timezone.ts";
import { user } from "./user.ts";
import { waitFor } from "./wait_for.ts";

export { attributeNames, type ResourceType } from "./resource_type.ts";

/** Every type of resource, by name. */
export const RESOURCE_TYPES: ReadonlyMap<string, ResourceType> = new Map(
  [
    file,
    directory,
    symlink,
    line,
    block,
    ini,
    packageType,
    service,
    user,
    group,
    authorizedKey,
    sudoers,
    cron,
    json,
    yaml,
    download,
    artifact,
    archive,
    git,
    repository,
    systemdUnit,
    waitFor,
    hostname,
    hostsEntry,
    timezone,
    sysctl,
    kernelModule,
    mount,
    swap,
    firewall,
    caCertificate,
    assert,
    custom,
    reboot,
    exec,
  ].map((type) => [type.name, type]),
);
