compliance:
  nist-800-53: [au-12]
  nist-csf: [PR.PS-04]
  cis-v8: ["8.2"]
  hipaa: [164.312(b)]
  pci-dss: ["10.2"]
  iso-27001: [A.8.15]
resources:
  - { name: package, type: package, package: auditd }
  - name: rules
    type: file
    path: /etc/audit/rules.d/hardening.rules
    content: |
      -w /etc/passwd -p wa -k identity
      -w /etc/shadow -p wa -k identity
      -w /etc/group -p wa -k identity
      -w /etc/sudoers -p wa -k privilege
      -w /etc/sudoers.d -p wa -k privilege
      -w /etc/ssh -p wa -k ssh
    mode: "0640"
    notify: [load]
  - { name: service, type: service, service: auditd, state: running, enabled: true }
  - { name: load, type: exec, command: augenrules --load, on_notify: run }
