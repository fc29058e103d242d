# The trait checks that any framework may name. docs/compliance.md lists them.
ssh-no-root-password:
  title: Root cannot sign in over SSH with a password
  when: traits.ssh.installed
  passes: traits.ssh.permit_root_login != "yes"
ssh-keys-only:
  title: SSH accepts no passwords
  when: traits.ssh.installed
  passes: traits.ssh.password_authentication == "no"
firewall-denies-by-default:
  title: The host's firewall drops what no rule allows
  passes: traits.firewall.input_policy == "drop"
no-cleartext-services:
  title: No FTP, telnet or r-service listens beyond loopback
  passes: >-
    not (21 in traits.listening_ports.exposed_tcp or 23 in traits.listening_ports.exposed_tcp
    or 512 in traits.listening_ports.exposed_tcp or 513 in traits.listening_ports.exposed_tcp
    or 514 in traits.listening_ports.exposed_tcp)
clock-synchronized:
  title: The clock is kept by a time source
  when: defined(traits.time.synchronized)
  passes: traits.time.synchronized
updates-applied:
  title: No package update is waiting
  passes: traits.updates.count == 0
software-inventoried:
  title: The host reports its installed packages
  passes: traits.packages.count > 0
hardware-inventoried:
  title: The host reports its hardware and address
  passes: traits.hardware.cpu_count > 0 and defined(traits.network.hostname)
hardening-index:
  title: Lynis gives a hardening index of at least 70
  when: defined(traits.security.lynis)
  passes: traits.security.lynis.hardening_index >= 70
no-fixable-cves:
  title: debsecan finds no vulnerability that has a fix
  when: defined(traits.security.debsecan)
  passes: traits.security.debsecan.fixable == 0
no-malware:
  title: ClamAV finds no malware
  when: defined(traits.security.clamav)
  passes: traits.security.clamav.infected == 0
no-rootkit:
  title: rkhunter finds no rootkit
  when: defined(traits.security.rkhunter)
  passes: traits.security.rkhunter.rootkits == 0
files-intact:
  title: AIDE finds no file added, removed or changed
  when: defined(traits.security.aide)
  passes: traits.security.aide.differences == 0
