# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: SOC 2 Trust Services Criteria (2017)
covers: The common criteria, and those for availability and confidentiality.
controls:
  CC1.1: Integrity and ethics are upheld
  CC1.2: The board oversees independently
  CC1.3: Structure and authority are defined
  CC1.4: Competent people are hired and kept
  CC1.5: People answer for their controls
  CC2.1: Controls rest on good information
  CC2.2: Duties are communicated inside
  CC2.3: Matters of control are communicated outside
  CC3.1: Objectives are clear enough to assess
  CC3.2: Risks are identified and analysed
  CC3.3: Fraud is considered
  CC3.4: Significant changes are assessed
  CC4.1: Controls are evaluated
  CC4.2: Deficiencies are reported in time
  CC5.1: Controls are chosen to meet risks
  CC5.2: Technology has general controls
  CC5.3: Policies put controls into practice
  CC6.1:
    title: Logical access is protected
    checks: [ssh-no-root-password, ssh-keys-only]
  CC6.2: Users are registered and removed
  CC6.3: Access follows roles and least privilege
  CC6.4: Physical access is restricted
  CC6.5: Assets are wiped before disposal
  CC6.6:
    title: Outside threats are kept out
    checks: [firewall-denies-by-default, no-cleartext-services]
  CC6.7: Data is protected as it moves
  CC6.8:
    title: Malicious software is stopped
    checks: [no-malware, no-rootkit]
  CC7.1:
    title: Risky changes and new vulnerabilities are detected
    checks: [hardening-index, no-fixable-cves, files-intact]
  CC7.2: Anomalies are monitored
  CC7.3: Security events are evaluated
  CC7.4: Incidents are answered
  CC7.5: Recovery follows incidents
  CC8.1: Changes are authorised, tested and recorded
  CC9.1: Disruptions are planned for
  CC9.2: Vendors' risks are managed
  A1.1: Capacity is managed
  A1.2: Backups and environmental protections run
  A1.3: Recovery is tested
  C1.1: Confidential information is identified and kept
  C1.2: Confidential information is disposed of
