compliance:
  nist-800-53: [ac-8]
vars:
  notice: Authorised use only. Use of this system is monitored and recorded, and by going on you consent to that.
resources:
  - name: notice
    type: file
    for_each: [/etc/issue, /etc/issue.net]
    path: "{{ item }}"
    content: "{{ vars.notice }}\n"
    mode: "0644"
