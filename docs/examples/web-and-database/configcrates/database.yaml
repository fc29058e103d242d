vars:
  version: 15
  clients: 10.0.0.0/24
  settings: { listen_addresses: "'*'", shared_buffers: 256MB }
resources:
  - { name: package, type: package, package: "postgresql-{{ vars.version }}" }
  - name: setting
    type: ini
    for_each: vars.settings
    path: /etc/postgresql/{{ vars.version }}/main/postgresql.conf
    key: "{{ item.key }}"
    value: "{{ item.value }}"
    notify: [service]
  - name: clients
    type: line
    path: /etc/postgresql/{{ vars.version }}/main/pg_hba.conf
    line: host shop shop {{ vars.clients }} scram-sha-256
    match: "^host shop shop "
    notify: [service]
  - { name: service, type: service, service: postgresql, state: running, enabled: true }
  - { name: port, type: firewall, rule: postgres, port: 5432, from: "{{ vars.clients }}" }
  - { name: answers, type: wait_for, port: 5432 }
  - name: backup
    type: cron
    job: dump
    user: postgres
    schedule: "0 3 * * *"
    command: pg_dumpall -f /var/lib/postgresql/dump-$(date +%a).sql
