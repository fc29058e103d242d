envoys:
  - { match: "lb-*", environment: production, roles: [balancer] }
  - { match: "app-*", environment: production, roles: [app] }
  - { match: "staging-app-*", environment: staging, roles: [app] }
