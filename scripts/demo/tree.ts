import type { Files } from "../fleet/mod.ts";

/** What the demo publishes. `$HOST` is a folder that stands for each host's disk. */
export const DEMO_TREE: Files = {
  "hosts/envoys.yaml": `envoys:
  - match: "web-*"
    configcrates: [base, site]
    vars: { port: 8080 }
  - match: "*"
    configcrates: [base]
`,
  "configcrates/base.yaml": `resources:
  - name: motd
    type: file
    path: $HOST/etc/motd
    content: "{{ hostname }} runs {{ traits.os.name }}, and Muster looks after it.\\n"
`,
  "configcrates/site.yaml": `vars: { port: 80, release: 1.10 }
resources:
  - name: release
    type: directory
    path: $HOST/srv/site/releases/{{ vars.release }}
    mode: 0750
  - name: current
    type: symlink
    path: $HOST/srv/site/current
    target: releases/{{ vars.release }}
  - name: config
    type: file
    path: $HOST/etc/site.conf
    template: site.conf
    notify: [reload]
  - name: reload
    type: exec
    command: echo reloaded on port {{ vars.port }}
    on_notify: run
`,
  "tasks/greet.yaml": `description: Print a host's message of the day
command: cat $HOST/etc/motd; echo {{ params.closing }}
target: "*"
params: { closing: Goodbye }
`,
  "workflows/tour.yaml": `description: Visit the web hosts, one at a time
target: "web-*"
batch_size: 1
steps:
  - { name: release, command: "readlink $HOST/srv/site/current" }
  - { name: greet, task: greet, params: { closing: "It serves {{ steps.release.stdout }}" } }
`,
  "templates/site.conf": "server_name {{ hostname }};\nlisten {{ vars.port }};\n",
};
