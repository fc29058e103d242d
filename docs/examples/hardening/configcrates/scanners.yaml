# It names no control: what these find is the evidence, through trait checks.
resources:
  - { name: packages, type: package, package: [lynis, debsecan, rkhunter] }
