# For Debian. Before you publish it, make sure that you can sign in with a key as another user
# than root, and open the ports of your services in configcrates of their own.
envoys:
  - match: "*"
    configcrates: [banner, sessions, ssh, firewall, kernel, auditing, time, updates, scanners]
