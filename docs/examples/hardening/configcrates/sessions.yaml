compliance:
  nist-800-53: [ac-12]
  cis-v8: ["4.3"]
  hipaa: [164.312(a)(2)(iii)]
resources:
  - name: idle-shells
    type: file
    path: /etc/profile.d/idle-timeout.sh
    content: |
      readonly TMOUT=900
      export TMOUT
    mode: "0644"
