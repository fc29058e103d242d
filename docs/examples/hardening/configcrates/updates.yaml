compliance:
  nist-800-53: [si-2]
  nist-csf: [PR.PS-02]
  cis-v8: ["7.3"]
  pci-dss: ["6.3"]
  iso-27001: [A.8.8]
resources:
  - { name: package, type: package, package: unattended-upgrades }
  - name: daily
    type: file
    path: /etc/apt/apt.conf.d/21daily-upgrades
    content: |
      APT::Periodic::Update-Package-Lists "1";
      APT::Periodic::Unattended-Upgrade "1";
    mode: "0644"
