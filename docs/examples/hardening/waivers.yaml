waivers:
  - framework: nist-800-53
    control: au-12
    match: "container-*"
    reason: A container cannot load audit rules. Its host's rules cover it.
    approved_by: security
    expires: 2030-01-31
