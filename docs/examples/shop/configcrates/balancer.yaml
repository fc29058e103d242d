# A balancer is in the production environment too, and is never sent the database's password:
# nothing here uses it.
lookups:
  backends: { role: app, environment: same, traits: [network.ip] }
resources:
  - name: backends
    type: file
    path: "{{ vars.etc }}/nginx/conf.d/backends.conf"
    template: backends.conf
    notify: [reload]
  - name: site
    type: file
    for_each: vars.sites
    path: "{{ vars.etc }}/nginx/conf.d/{{ item.name }}.conf"
    template: site.conf
    notify: [reload]
  - name: reload
    type: exec
    command: nginx -c {{ vars.etc }}/nginx/nginx.conf -s reload
    only_if: test -e {{ vars.etc }}/nginx/nginx.conf
    on_notify: run
