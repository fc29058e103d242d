vars:
  keys:
    - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExampleExampleExampleExampleExampleExample0 ci@example.org
resources:
  - { name: packages, type: package, package: [cron, sudo] }
  - { name: user, type: user, user: deploy, home: /var/lib/deploy, shell: /bin/bash }
  - { name: keys, type: authorized_key, user: deploy, keys: "{{ vars.keys }}", exclusive: true }
  - name: sudo
    type: sudoers
    rule: deploy
    user: deploy
    commands: [/usr/sbin/service nginx reload]
    nopasswd: true
  - name: tidy
    type: cron
    job: tidy
    user: deploy
    schedule: "30 2 * * *"
    command: find /var/lib/deploy -name '*.tar.gz' -mtime +30 -delete
  - { name: cron, type: service, service: cron, state: running, enabled: true }
