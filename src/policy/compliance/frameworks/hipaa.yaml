# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: HIPAA Security Rule
covers: The implementation specifications of 45 CFR 164.308 to 164.316 for safeguards and documentation, and the standards that have none. It leaves out 164.314.
controls:
  164.308(a)(1)(ii)(A): Risks to health data are analysed
  164.308(a)(1)(ii)(B):
    title: Risks are reduced
    checks: [updates-applied, no-fixable-cves]
  164.308(a)(1)(ii)(C): Violations have consequences
  164.308(a)(1)(ii)(D): System activity is reviewed
  164.308(a)(2): One official answers for security
  164.308(a)(3)(ii)(A): Staff are authorised or supervised
  164.308(a)(3)(ii)(B): Staff are cleared for access
  164.308(a)(3)(ii)(C): Leavers lose access
  164.308(a)(4)(ii)(A): A clearinghouse is kept apart
  164.308(a)(4)(ii)(B): Access is granted by policy
  164.308(a)(4)(ii)(C): Access is recorded and reviewed
  164.308(a)(5)(ii)(A): Staff get security reminders
  164.308(a)(5)(ii)(B):
    title: Malicious software is guarded against
    checks: [no-malware, no-rootkit]
  164.308(a)(5)(ii)(C): Sign-ins are monitored
  164.308(a)(5)(ii)(D): Passwords are managed
  164.308(a)(6)(ii): Incidents are answered and recorded
  164.308(a)(7)(ii)(A): Data is backed up
  164.308(a)(7)(ii)(B): Lost data can be restored
  164.308(a)(7)(ii)(C): Work goes on in an emergency
  164.308(a)(7)(ii)(D): Contingency plans are tested
  164.308(a)(7)(ii)(E): Applications and data are ranked
  164.308(a)(8): Safeguards are evaluated regularly
  164.308(b)(3): Business associates are bound in writing
  164.310(a)(2)(i): Premises can be entered for recovery
  164.310(a)(2)(ii): Premises have a security plan
  164.310(a)(2)(iii): Entry is checked by role
  164.310(a)(2)(iv): Repairs to premises are recorded
  164.310(b): Workstations have rules of use
  164.310(c): Workstations are physically protected
  164.310(d)(2)(i): Media are disposed of safely
  164.310(d)(2)(ii): Media are wiped before reuse
  164.310(d)(2)(iii): Moves of hardware are recorded
  164.310(d)(2)(iv): Data is copied before equipment moves
  164.312(a)(2)(i):
    title: Each user has an identity of their own
    checks: [ssh-no-root-password]
  164.312(a)(2)(ii): Data can be reached in an emergency
  164.312(a)(2)(iii): Idle sessions end
  164.312(a)(2)(iv): Stored data is encrypted
  164.312(b): Activity is logged
  164.312(c)(2):
    title: Unauthorised changes are detected
    checks: [files-intact]
  164.312(d):
    title: Those who ask for access prove who they are
    checks: [ssh-keys-only]
  164.312(e)(2)(i): Data in transit cannot be altered unseen
  164.312(e)(2)(ii): Data in transit is encrypted
  164.316(a): Policies and procedures exist
  164.316(b)(2)(i): Documentation is kept for six years
  164.316(b)(2)(ii): Documentation reaches those who need it
  164.316(b)(2)(iii): Documentation is kept current
