# Each of the other configcrates opens its own ports.
resources:
  - { name: package, type: package, package: nftables }
  - { name: ssh, type: firewall, rule: ssh, port: 22 }
  - { name: ping, type: firewall, rule: ping, protocol: icmp }
  - { name: default, type: firewall, rule: default, policy: drop }
