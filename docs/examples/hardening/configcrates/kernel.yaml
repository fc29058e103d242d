compliance:
  nist-800-53: [cm-6, si-16]
  nist-csf: [PR.PS-01]
  cis-v8: ["4.1", "10.5"]
  pci-dss: ["2.2"]
  iso-27001: [A.8.9]
vars:
  sysctl:
    kernel.randomize_va_space: 2
    kernel.kptr_restrict: 2
    kernel.dmesg_restrict: 1
    fs.protected_symlinks: 1
    fs.protected_hardlinks: 1
    fs.suid_dumpable: 0
    net.ipv4.tcp_syncookies: 1
    net.ipv4.conf.all.accept_redirects: 0
    net.ipv4.conf.all.accept_source_route: 0
resources:
  - name: sysctl
    type: sysctl
    for_each: vars.sysctl
    key: "{{ item.key }}"
    value: "{{ item.value }}"
    when: traits.virtualization.kind != "container"
