resources:
  - name: settings
    type: file
    path: "{{ vars.etc }}/shop/settings.ini"
    template: settings.ini
    mode: 0600
