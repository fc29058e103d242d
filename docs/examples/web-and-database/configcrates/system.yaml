vars:
  sysctl: { vm.swappiness: 10, net.core.somaxconn: 4096 }
resources:
  - name: debian
    type: assert
    that: traits.os.family == "debian"
    message: this tree uses Debian's package names and paths
  - { name: hostname, type: hostname, hostname: "{{ hostname }}" }
  - { name: hosts, type: hosts_entry, ip: 127.0.1.1, names: "{{ hostname }}" }
  - { name: timezone, type: timezone, timezone: Etc/UTC }
  - name: sysctl
    type: sysctl
    for_each: vars.sysctl
    key: "{{ item.key }}"
    value: "{{ item.value }}"
  - name: swap
    type: swap
    path: /swapfile
    size: 2G
    when: traits.virtualization.kind != "container"
  - { name: reboot, type: reboot, if_required: true }
