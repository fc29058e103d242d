# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: ISO/IEC 27001:2022
covers: The controls of Annex A, and not the clauses on the management system.
controls:
  A.5.1: Security policies exist
  A.5.2: Security roles are assigned
  A.5.3: Duties are kept apart
  A.5.4: Managers require secure conduct
  A.5.5: Authorities can be reached
  A.5.6: Specialist groups are in touch
  A.5.7: Threats are studied
  A.5.8: Projects consider security
  A.5.9:
    title: Assets are inventoried
    checks: [hardware-inventoried, software-inventoried]
  A.5.10: Acceptable use is defined
  A.5.11: Assets come back from leavers
  A.5.12: Information is classified
  A.5.13: Information is labelled
  A.5.14: Transfers follow rules
  A.5.15: Access follows rules
  A.5.16: Identities are managed
  A.5.17: Passwords and keys are managed
  A.5.18: Rights are granted and reviewed
  A.5.19: Suppliers' risks are managed
  A.5.20: Suppliers' agreements cover security
  A.5.21: The technology supply chain is managed
  A.5.22: Suppliers' services are monitored
  A.5.23: Cloud services are used securely
  A.5.24: Incidents are prepared for
  A.5.25: Events are assessed
  A.5.26: Incidents are answered
  A.5.27: Incidents teach lessons
  A.5.28: Evidence is collected
  A.5.29: Security lasts through disruption
  A.5.30: Technology is ready for continuity
  A.5.31: Legal and contractual duties are known
  A.5.32: Intellectual property is respected
  A.5.33: Records are protected
  A.5.34: Personal data is protected
  A.5.35: Security is reviewed independently
  A.5.36: Adherence to policy is checked
  A.5.37: Operating procedures are written down
  A.6.1: People are screened
  A.6.2: Employment terms cover security
  A.6.3: People are trained
  A.6.4: Violations have consequences
  A.6.5: Duties outlast employment
  A.6.6: Confidentiality is agreed
  A.6.7: Remote work is secured
  A.6.8: People can report events
  A.7.1: Perimeters are defined
  A.7.2: Entry is controlled
  A.7.3: Rooms are secured
  A.7.4: Premises are monitored
  A.7.5: Natural and physical threats are guarded against
  A.7.6: Secure areas have rules
  A.7.7: Desks and screens are left clear
  A.7.8: Equipment is placed safely
  A.7.9: Assets are protected off site
  A.7.10: Media are managed
  A.7.11: Power and cooling are dependable
  A.7.12: Cabling is protected
  A.7.13: Equipment is maintained
  A.7.14: Equipment is wiped before disposal
  A.8.1: Users' devices are protected
  A.8.2:
    title: Privileged access is restricted
    checks: [ssh-no-root-password]
  A.8.3: Access to information is restricted
  A.8.4: Access to source code is managed
  A.8.5:
    title: Authentication is secure
    checks: [ssh-keys-only]
  A.8.6: Capacity is managed
  A.8.7:
    title: Malware is guarded against
    checks: [no-malware, no-rootkit]
  A.8.8:
    title: Vulnerabilities are managed
    checks: [updates-applied, no-fixable-cves]
  A.8.9:
    title: Configurations are managed
    checks: [hardening-index]
  A.8.10: Unneeded information is deleted
  A.8.11: Data is masked
  A.8.12: Leaks are prevented
  A.8.13: Information is backed up
  A.8.14: Processing is redundant
  A.8.15: Activity is logged
  A.8.16:
    title: Anomalies are monitored
    checks: [files-intact]
  A.8.17:
    title: Clocks are synchronised
    checks: [clock-synchronized]
  A.8.18: Powerful utilities are restricted
  A.8.19: Installing software is controlled
  A.8.20:
    title: Networks are secured
    checks: [firewall-denies-by-default]
  A.8.21:
    title: Network services are secured
    checks: [no-cleartext-services]
  A.8.22: Networks are separated
  A.8.23: Web access is filtered
  A.8.24: Cryptography follows rules
  A.8.25: Development has a secure life cycle
  A.8.26: Applications have security requirements
  A.8.27: Systems are designed securely
  A.8.28: Code is written securely
  A.8.29: Security is tested before release
  A.8.30: Outsourced development is overseen
  A.8.31: Development, test and production are apart
  A.8.32: Changes are managed
  A.8.33: Test data is protected
  A.8.34: Audits do not harm live systems
