environments:
  production:
    vars:
      database: { host: db.example.org, password: "secret:shop/production/database" }
  staging:
    vars:
      database: { host: staging-db.example.org, password: "secret:shop/staging/database" }
