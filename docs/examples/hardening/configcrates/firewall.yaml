compliance:
  nist-800-53: [sc-7]
  nist-csf: [PR.IR-01]
  cis-v8: ["4.4"]
  soc2: [CC6.6]
  pci-dss: ["1.3"]
  iso-27001: [A.8.20]
resources:
  - { name: package, type: package, package: nftables }
  - { name: ssh, type: firewall, rule: ssh, port: 22 }
  - { name: default, type: firewall, rule: default, policy: drop }
