# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: NIST SP 800-53 revision 5
covers: The base controls of the moderate baseline, without their enhancements.
controls:
  ac-1: Written rules for access
  ac-2: Accounts are managed through their life
  ac-3: Access decisions are enforced
  ac-4: Information flows are controlled
  ac-5: Duties are kept apart
  ac-6: No more privilege than needed
  ac-7: Failed sign-ins are limited
  ac-8: A notice is shown before use
  ac-11: Idle devices lock
  ac-12: Sessions end by themselves
  ac-14: What may be done without signing in is defined
  ac-17:
    title: Remote access is restricted
    checks: [ssh-no-root-password, ssh-keys-only]
  ac-18: Wireless access is restricted
  ac-19: Mobile devices are controlled
  ac-20: Outside systems are used on set terms
  ac-21: Sharing of information is checked
  ac-22: Public content is reviewed
  at-1: Written rules for training
  at-2: Everyone is taught security basics
  at-3: People are trained for their roles
  at-4: Training is recorded
  au-1: Written rules for auditing
  au-2: The events to log are chosen
  au-3: Log records say enough
  au-4: Logs have room
  au-5: Logging failures are answered
  au-6: Logs are reviewed
  au-7: Logs can be filtered and reported on
  au-8:
    title: Records carry reliable times
    checks: [clock-synchronized]
  au-9: Logs are protected
  au-11: Logs are kept long enough
  au-12: Systems produce log records
  ca-1: Written rules for assessment
  ca-2: Controls are assessed
  ca-3: Exchanges with other systems are agreed
  ca-5: Weaknesses have a plan and dates
  ca-6: Operation is authorised
  ca-7: Controls are monitored all the time
  ca-9: Internal connections are authorised
  cm-1: Written rules for configuration
  cm-2: A baseline configuration is kept
  cm-3: Changes are controlled
  cm-4: The effects of changes are analysed
  cm-5: Only some may make changes
  cm-6:
    title: Secure settings are enforced
    checks: [hardening-index]
  cm-7:
    title: Only needed functions run
    checks: [no-cleartext-services]
  cm-8:
    title: Components are inventoried
    checks: [hardware-inventoried, software-inventoried]
  cm-9: There is a plan for configuration
  cm-10: Software is used within its licence
  cm-11: Users' installations are governed
  cm-12: It is known where information is
  cp-1: Written rules for contingencies
  cp-2: There is a contingency plan
  cp-3: People are trained for contingencies
  cp-4: The contingency plan is tested
  cp-6: Backups have a second site
  cp-7: Processing has a second site
  cp-8: Communications have a fallback
  cp-9: Systems are backed up
  cp-10: Systems can be recovered
  ia-1: Written rules for authentication
  ia-2: Staff are identified and authenticated
  ia-3: Devices are identified and authenticated
  ia-4: Identifiers are managed
  ia-5: Passwords and keys are managed
  ia-6: Sign-in reveals no secrets
  ia-7: Cryptographic modules authenticate their users
  ia-8: Outside users are identified and authenticated
  ia-11: Users authenticate again when needed
  ia-12: Identities are proved before accounts are given
  ir-1: Written rules for incidents
  ir-2: People are trained for incidents
  ir-3: Incident response is tested
  ir-4: Incidents are handled
  ir-5: Incidents are tracked
  ir-6: Incidents are reported
  ir-7: Help with incidents is at hand
  ir-8: There is an incident plan
  ma-1: Written rules for maintenance
  ma-2: Maintenance is scheduled and recorded
  ma-3: Maintenance tools are controlled
  ma-4: Remote maintenance is controlled
  ma-5: Maintainers are authorised
  ma-6: Repairs come in time
  mp-1: Written rules for media
  mp-2: Access to media is restricted
  mp-3: Media are marked
  mp-4: Media are stored safely
  mp-5: Media are moved safely
  mp-6: Media are wiped before disposal
  mp-7: Use of media is restricted
  pe-1: Written rules for premises
  pe-2: Entry is authorised
  pe-3: Entry is controlled
  pe-4: Cabling is protected
  pe-5: Printers and screens are protected
  pe-6: Entry is monitored
  pe-8: Visitors are recorded
  pe-9: Power equipment is protected
  pe-10: Power can be cut in an emergency
  pe-11: There is backup power
  pe-12: There is emergency lighting
  pe-13: Fire is detected and put out
  pe-14: Temperature and humidity are controlled
  pe-15: Water damage is guarded against
  pe-16: Deliveries and removals are controlled
  pe-17: Other places of work are protected
  pl-1: Written rules for planning
  pl-2: Systems have security and privacy plans
  pl-4: Users accept rules of conduct
  pl-8: Security and privacy are in the architecture
  pl-10: A control baseline is chosen
  pl-11: The baseline is fitted to the system
  ps-1: Written rules for personnel
  ps-2: Positions are rated by risk
  ps-3: People are screened
  ps-4: Leavers lose access
  ps-5: Transfers change access
  ps-6: Access agreements are signed
  ps-7: Contractors meet the same rules
  ps-8: Violations have consequences
  ps-9: Job descriptions name security duties
  ra-1: Written rules for assessing risk
  ra-2: Systems are categorised by impact
  ra-3: Risk is assessed
  ra-5:
    title: Vulnerabilities are scanned for and fixed
    checks: [no-fixable-cves]
  ra-7: Findings are answered
  ra-9: Critical components are identified
  sa-1: Written rules for acquisition
  sa-2: Security is budgeted for
  sa-3: Security is part of the life cycle
  sa-4: Contracts state security needs
  sa-5: Systems are documented
  sa-8: Secure design principles are applied
  sa-9: Outside services meet requirements
  sa-10: Developers control their configurations
  sa-11: Developers test security
  sa-15: Development follows a defined process
  sa-22: Unsupported components are replaced
  sc-1: Written rules for communications
  sc-2: Administration is apart from ordinary use
  sc-4: Shared resources leak nothing
  sc-5: Denial of service is resisted
  sc-7:
    title: Boundaries are guarded
    checks: [firewall-denies-by-default]
  sc-8: Data in transit is protected
  sc-10: Idle connections are dropped
  sc-12: Keys are managed
  sc-13: Approved cryptography is used
  sc-15: Cameras and microphones are controlled
  sc-17: Certificates come from approved issuers
  sc-18: Mobile code is controlled
  sc-20: Authoritative DNS answers can be verified
  sc-21: Resolvers verify DNS answers
  sc-22: Name service is redundant
  sc-23: Sessions cannot be taken over
  sc-28: Stored data is protected
  sc-39: Processes are isolated
  si-1: Written rules for integrity
  si-2:
    title: Flaws are fixed
    checks: [updates-applied, no-fixable-cves]
  si-3:
    title: Malicious code is kept out
    checks: [no-malware, no-rootkit]
  si-4: Systems are monitored for attacks
  si-5: Advisories are received and acted on
  si-7:
    title: Unauthorised changes are detected
    checks: [files-intact]
  si-8: Spam is filtered
  si-10: Input is validated
  si-11: Errors reveal nothing useful to attackers
  si-12: Information is kept as long as required
  si-16: Memory is protected from injected code
  sr-1: Written rules for the supply chain
  sr-2: There is a plan for supply chain risk
  sr-3: Supply chain weaknesses are controlled
  sr-5: Purchasing reduces supply chain risk
  sr-6: Suppliers are reviewed
  sr-8: Suppliers must tell of compromises
  sr-10: Components are inspected for tampering
  sr-11: Counterfeits are kept out
  sr-12: Components are disposed of safely
