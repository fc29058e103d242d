compliance:
  nist-800-53: [au-8]
  cis-v8: ["8.4"]
  pci-dss: ["10.6"]
  iso-27001: [A.8.17]
resources:
  - { name: package, type: package, package: chrony }
  - { name: service, type: service, service: chrony, state: running, enabled: true }
