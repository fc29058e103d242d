# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: NIST Cybersecurity Framework 2.0
covers: Every subcategory of the six functions.
controls:
  GV.OC-01: The mission guides risk management
  GV.OC-02: Stakeholders' needs are understood
  GV.OC-03: Legal and contractual duties are managed
  GV.OC-04: What others rely on us for is known
  GV.OC-05: What we rely on is known
  GV.RM-01: Risk objectives are agreed
  GV.RM-02: Risk appetite is stated
  GV.RM-03: Cyber risk is part of enterprise risk
  GV.RM-04: Options for answering risk are set
  GV.RM-05: Risks have lines of communication
  GV.RM-06: Risk is rated by one method
  GV.RM-07: Opportunities are weighed too
  GV.RR-01: Leaders answer for cyber risk
  GV.RR-02: Roles and authority are set
  GV.RR-03: Resources match the strategy
  GV.RR-04: Security is part of staffing
  GV.PO-01: There is a security policy
  GV.PO-02: The policy is kept current
  GV.OV-01: The strategy's results are reviewed
  GV.OV-02: The strategy's coverage is reviewed
  GV.OV-03: Risk management's performance is reviewed
  GV.SC-01: There is a supply chain programme
  GV.SC-02: Suppliers' roles are set
  GV.SC-03: Supply chain risk joins other risk work
  GV.SC-04: Suppliers are ranked by criticality
  GV.SC-05: Contracts carry security terms
  GV.SC-06: Suppliers are vetted first
  GV.SC-07: Suppliers' risks are followed
  GV.SC-08: Suppliers take part in incident plans
  GV.SC-09: Supply chain practice spans the life cycle
  GV.SC-10: The end of a partnership is planned
  ID.AM-01:
    title: Hardware is inventoried
    checks: [hardware-inventoried]
  ID.AM-02:
    title: Software and services are inventoried
    checks: [software-inventoried]
  ID.AM-03: Network flows are mapped
  ID.AM-04: Suppliers' services are inventoried
  ID.AM-05: Assets are ranked
  ID.AM-07: Data is inventoried
  ID.AM-08: Assets are managed through their life
  ID.RA-01:
    title: Vulnerabilities are found and recorded
    checks: [no-fixable-cves]
  ID.RA-02: Threat intelligence is received
  ID.RA-03: Threats are recorded
  ID.RA-04: Impact and likelihood are estimated
  ID.RA-05: Inherent risk sets priorities
  ID.RA-06: Risk responses are tracked
  ID.RA-07: Changes and exceptions are assessed
  ID.RA-08: Vulnerability reports have a process
  ID.RA-09: Products are checked for authenticity
  ID.RA-10: Critical suppliers are assessed first
  ID.IM-01: Evaluations lead to improvements
  ID.IM-02: Tests and exercises lead to improvements
  ID.IM-03: Daily operations lead to improvements
  ID.IM-04: Response plans are kept current
  PR.AA-01: Identities and credentials are managed
  PR.AA-02: Identities are proved
  PR.AA-03:
    title: Users, services and devices authenticate
    checks: [ssh-keys-only]
  PR.AA-04: Identity assertions are protected
  PR.AA-05:
    title: Permissions follow least privilege
    checks: [ssh-no-root-password]
  PR.AA-06: Physical access is managed
  PR.AT-01: Everyone is trained
  PR.AT-02: Specialists are trained
  PR.DS-01: Stored data is protected
  PR.DS-02: Data in transit is protected
  PR.DS-10: Data in use is protected
  PR.DS-11: Backups are made and tested
  PR.PS-01:
    title: Configuration is managed
    checks: [hardening-index]
  PR.PS-02:
    title: Software is kept current
    checks: [updates-applied]
  PR.PS-03: Hardware is kept current
  PR.PS-04: Logs are produced
  PR.PS-05: Unauthorised software is kept from running
  PR.PS-06: Software is developed securely
  PR.IR-01:
    title: Networks keep intruders out
    checks: [firewall-denies-by-default]
  PR.IR-02: Assets are shielded from the environment
  PR.IR-03: Resilience is built in
  PR.IR-04: Capacity is sufficient
  DE.CM-01: Networks are monitored
  DE.CM-02: Premises are monitored
  DE.CM-03: People's activity is monitored
  DE.CM-06: Providers' activity is monitored
  DE.CM-09:
    title: Hosts and their data are monitored
    checks: [no-malware, no-rootkit, files-intact]
  DE.AE-02: Suspicious events are analysed
  DE.AE-03: Sources are correlated
  DE.AE-04: Impact and scope are estimated
  DE.AE-06: Events reach the right people
  DE.AE-07: Threat intelligence informs analysis
  DE.AE-08: Incidents are declared by criteria
  RS.MA-01: The response plan is carried out
  RS.MA-02: Reports are triaged
  RS.MA-03: Incidents are ranked
  RS.MA-04: Incidents are escalated
  RS.MA-05: Recovery starts by criteria
  RS.AN-03: Root causes are found
  RS.AN-06: Investigations are recorded
  RS.AN-07: Incident data is preserved
  RS.AN-08: An incident's size is established
  RS.CO-02: Stakeholders are told of incidents
  RS.CO-03: Information is shared with those designated
  RS.MI-01: Incidents are contained
  RS.MI-02: Incidents are eradicated
  RC.RP-01: The recovery plan is carried out
  RC.RP-02: Recovery steps are ranked and done
  RC.RP-03: Backups are verified before use
  RC.RP-04: Normal operation is defined anew
  RC.RP-05: Restored assets are verified
  RC.RP-06: The end of recovery is declared
  RC.CO-03: Progress is reported to stakeholders
  RC.CO-04: The public is kept informed
