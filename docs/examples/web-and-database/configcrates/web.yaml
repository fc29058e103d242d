vars:
  sites: [{ name: shop, port: 80 }]
resources:
  - { name: package, type: package, package: nginx }
  - name: root
    type: directory
    for_each: vars.sites
    path: /var/www/{{ item.name }}
    owner: deploy
    depends_on: [deploy/user]
  - name: page
    type: file
    for_each: vars.sites
    path: /var/www/{{ item.name }}/index.html
    content: "<h1>Welcome to {{ item.name }}</h1>\n"
    owner: deploy
  - name: site
    type: file
    for_each: vars.sites
    path: /etc/nginx/sites-enabled/{{ item.name }}
    template: site.conf
    notify: [service]
  - name: no-other-sites
    type: directory
    path: /etc/nginx/sites-enabled
    purge: true
    notify: [service]
  - name: service
    type: service
    service: nginx
    state: running
    enabled: true
    on_notify: reload
  - name: port
    type: firewall
    for_each: vars.sites
    rule: web-{{ item.name }}
    port: "{{ item.port }}"
  - name: answers
    type: wait_for
    for_each: vars.sites
    url: http://127.0.0.1:{{ item.port }}/
    match: Welcome to {{ item.name }}
