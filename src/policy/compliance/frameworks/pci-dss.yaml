# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: PCI DSS 4.0
covers: The sections of the twelve requirements, such as 8.3, and not the numbered items within them.
controls:
  "1.1": Network controls have defined processes
  "1.2": Network controls are configured and kept up
  "1.3":
    title: Traffic to and from card data is restricted
    checks: [firewall-denies-by-default]
  "1.4": Untrusted networks are kept apart
  "1.5": Devices on both kinds of network are secured
  "2.1": Secure configuration has defined processes
  "2.2":
    title: Systems are configured securely
    checks: [hardening-index, no-cleartext-services]
  "2.3": Wireless networks are configured securely
  "3.1": Protecting stored data has defined processes
  "3.2": Little account data is stored
  "3.3": Authentication data is not kept
  "3.4": Card numbers are masked and not copied
  "3.5": Stored card numbers are unreadable
  "3.6": Keys for stored data are protected
  "3.7": Keys are managed through their life
  "4.1": Protecting transmissions has defined processes
  "4.2": Card numbers travel encrypted
  "5.1": Malware defence has defined processes
  "5.2":
    title: Malware is prevented or removed
    checks: [no-malware, no-rootkit]
  "5.3": Anti-malware is active and current
  "5.4": Users are protected from phishing
  "6.1": Secure development has defined processes
  "6.2": Own software is developed securely
  "6.3":
    title: Vulnerabilities are found and fixed
    checks: [updates-applied, no-fixable-cves]
  "6.4": Public web applications are protected
  "6.5": Changes are managed
  "7.1": Restricting access has defined processes
  "7.2": Access is assigned by need
  "7.3": A system enforces access
  "8.1": Authentication has defined processes
  "8.2":
    title: Accounts are managed through their life
    checks: [ssh-no-root-password]
  "8.3":
    title: Authentication is strong
    checks: [ssh-keys-only]
  "8.4": Card data needs a second factor
  "8.5": Second factors cannot be bypassed
  "8.6": System accounts are managed
  "9.1": Physical security has defined processes
  "9.2": Entry to premises is controlled
  "9.3": Staff and visitors are authorised
  "9.4": Media are kept and destroyed safely
  "9.5": Payment terminals are protected from tampering
  "10.1": Logging has defined processes
  "10.2": Activity is logged
  "10.3": Logs are protected
  "10.4": Logs are reviewed
  "10.5": Logs are kept
  "10.6":
    title: Clocks agree
    checks: [clock-synchronized]
  "10.7": Failures of security controls are answered
  "11.1": Testing has defined processes
  "11.2": Rogue access points are found
  "11.3":
    title: Vulnerabilities are scanned for regularly
    checks: [no-fixable-cves]
  "11.4": Penetration tests are made
  "11.5":
    title: Intrusions and file changes are detected
    checks: [files-intact]
  "11.6": Changes to payment pages are detected
  "12.1": There is a security policy
  "12.2": Acceptable use is defined
  "12.3": Risks are assessed
  "12.4": Compliance is managed
  "12.5": Scope is recorded and confirmed
  "12.6": Staff are kept aware
  "12.7": Staff are screened
  "12.8": Providers' risks are managed
  "12.9": Providers support their customers' compliance
  "12.10": Incidents are answered at once
