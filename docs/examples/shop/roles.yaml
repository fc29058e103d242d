roles:
  balancer: { configcrates: [balancer] }
  app: { configcrates: [app] }
