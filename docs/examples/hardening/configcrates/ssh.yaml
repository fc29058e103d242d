compliance:
  nist-800-53: [ac-17, ia-2, sc-10]
  nist-csf: [PR.AA-03]
  cis-v8: ["4.6", "4.7"]
  soc2: [CC6.1]
  hipaa: [164.312(d)]
  pci-dss: ["8.3"]
  iso-27001: [A.8.2, A.8.5]
resources:
  - { name: package, type: package, package: openssh-server }
  - name: settings
    type: file
    # sshd takes the first value that it reads, so this file comes first.
    path: /etc/ssh/sshd_config.d/00-hardening.conf
    content: |
      PermitRootLogin no
      PasswordAuthentication no
      KbdInteractiveAuthentication no
      MaxAuthTries 4
      ClientAliveInterval 300
      ClientAliveCountMax 3
      X11Forwarding no
      LogLevel VERBOSE
      Banner /etc/issue.net
    mode: "0600"
    notify: [service]
  - { name: service, type: service, service: ssh, state: running, enabled: true, on_notify: reload }
