envoys:
  - match: "shop-*"
    configcrates: [system, firewall, deploy, web, database]
