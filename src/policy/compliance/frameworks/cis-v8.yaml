# The ids are the standard's. The titles are our own, and the checks are model-labelled.
title: CIS Critical Security Controls version 8
covers: The safeguards of all three implementation groups.
controls:
  "1.1":
    title: Assets are inventoried
    checks: [hardware-inventoried]
  "1.2": Unknown assets are dealt with
  "1.3": Assets are discovered by scanning
  "1.4": DHCP logs feed the inventory
  "1.5": Assets are discovered by listening
  "2.1":
    title: Software is inventoried
    checks: [software-inventoried]
  "2.2": Software is still supported
  "2.3": Unapproved software is dealt with
  "2.4":
    title: Tools keep the software inventory
    checks: [software-inventoried]
  "2.5": Only approved software runs
  "2.6": Only approved libraries load
  "2.7": Only approved scripts run
  "3.1": Data has a management process
  "3.2": Data is inventoried
  "3.3": Access lists guard data
  "3.4": Retention is enforced
  "3.5": Data is destroyed safely
  "3.6": Users' devices are encrypted
  "3.7": Data is classified
  "3.8": Data flows are mapped
  "3.9": Removable media are encrypted
  "3.10": Sensitive data travels encrypted
  "3.11": Sensitive data is stored encrypted
  "3.12": Data is separated by sensitivity
  "3.13": Data loss is prevented
  "3.14": Access to sensitive data is logged
  "4.1":
    title: Hosts have a secure configuration process
    checks: [hardening-index]
  "4.2": Network devices have a secure configuration process
  "4.3": Idle sessions lock
  "4.4":
    title: Servers have a firewall
    checks: [firewall-denies-by-default]
  "4.5": Users' devices have a firewall
  "4.6":
    title: Assets are administered over secure channels
    checks: [no-cleartext-services]
  "4.7":
    title: Default accounts are managed
    checks: [ssh-no-root-password]
  "4.8": Unneeded services are off
  "4.9": DNS servers are trusted ones
  "4.10": Portable devices lock after failed sign-ins
  "4.11": Portable devices can be wiped remotely
  "4.12": Work is kept apart on mobile devices
  "5.1": Accounts are inventoried
  "5.2": Passwords are unique
  "5.3": Dormant accounts are disabled
  "5.4": Administration uses separate accounts
  "5.5": Service accounts are inventoried
  "5.6": Accounts are managed centrally
  "6.1": Granting access has a process
  "6.2": Revoking access has a process
  "6.3": Exposed applications need a second factor
  "6.4": Remote access needs a second factor
  "6.5": Administration needs a second factor
  "6.6": Authentication systems are inventoried
  "6.7": Access is controlled centrally
  "6.8": Access follows roles
  "7.1": Vulnerabilities have a management process
  "7.2": Fixing has a process
  "7.3":
    title: Operating systems are patched automatically
    checks: [updates-applied]
  "7.4": Applications are patched automatically
  "7.5": Internal assets are scanned
  "7.6": Exposed assets are scanned
  "7.7":
    title: Vulnerabilities that are found get fixed
    checks: [no-fixable-cves]
  "8.1": Logs have a management process
  "8.2": Logs are collected
  "8.3": Logs have room
  "8.4":
    title: Clocks are synchronised
    checks: [clock-synchronized]
  "8.5": Logs are detailed
  "8.6": DNS queries are logged
  "8.7": URL requests are logged
  "8.8": Command lines are logged
  "8.9": Logs are gathered centrally
  "8.10": Logs are kept
  "8.11": Logs are reviewed
  "8.12": Providers' logs are collected
  "9.1": Browsers and mail clients are supported ones
  "9.2": DNS is filtered
  "9.3": URLs are filtered
  "9.4": Extensions are restricted
  "9.5": DMARC is in place
  "9.6": Needless attachment types are blocked
  "9.7": Mail is scanned for malware
  "10.1":
    title: Anti-malware is deployed
    checks: [no-malware]
  "10.2": Signatures update themselves
  "10.3": Removable media do not run by themselves
  "10.4": Removable media are scanned
  "10.5": Exploit protections are on
  "10.6": Anti-malware is managed centrally
  "10.7": Anti-malware watches behaviour
  "11.1": Recovery has a process
  "11.2": Backups are automatic
  "11.3": Backups are protected
  "11.4": One backup is isolated
  "11.5": Recovery is tested
  "12.1": Network devices are current
  "12.2": The network is designed securely
  "12.3": Network devices are managed securely
  "12.4": The network is drawn
  "12.5": Network sign-in is central
  "12.6": Network protocols are secure ones
  "12.7": Remote devices use a VPN and central sign-in
  "12.8": Administration has its own machines
  "13.1": Alerts are gathered centrally
  "13.2":
    title: Hosts detect intrusions
    checks: [no-rootkit, files-intact]
  "13.3": Networks detect intrusions
  "13.4": Traffic between segments is filtered
  "13.5": Remote assets' access is controlled
  "13.6": Traffic flows are logged
  "13.7": Hosts prevent intrusions
  "13.8": Networks prevent intrusions
  "13.9": Ports admit only known devices
  "13.10": Application traffic is filtered
  "13.11": Alert thresholds are tuned
  "14.1": There is an awareness programme
  "14.2": Staff recognise social engineering
  "14.3": Staff know how to authenticate safely
  "14.4": Staff know how to handle data
  "14.5": Staff know how data leaks by accident
  "14.6": Staff recognise and report incidents
  "14.7": Staff report missing updates
  "14.8": Staff know the danger of open networks
  "14.9": Roles get their own training
  "15.1": Providers are inventoried
  "15.2": Providers have a management policy
  "15.3": Providers are classified
  "15.4": Providers' contracts cover security
  "15.5": Providers are assessed
  "15.6": Providers are monitored
  "15.7": Providers are let go safely
  "16.1": Development has a secure process
  "16.2": Vulnerability reports are accepted
  "16.3": Root causes are analysed
  "16.4": Third-party components are inventoried
  "16.5": Third-party components are trusted and current
  "16.6": Vulnerabilities are rated
  "16.7": Application infrastructure uses hardening templates
  "16.8": Production is kept apart
  "16.9": Developers are trained
  "16.10": Design follows security principles
  "16.11": Security features use vetted modules
  "16.12": Code is checked
  "16.13": Applications are penetration tested
  "16.14": Threats are modelled
  "17.1": Incident handlers are named
  "17.2": Contacts for reporting are kept
  "17.3": Staff have a way to report incidents
  "17.4": Response has a process
  "17.5": Response roles are assigned
  "17.6": Channels for response are defined
  "17.7": Response is exercised
  "17.8": Incidents are reviewed afterwards
  "17.9": Incident thresholds are set
  "18.1": There is a penetration testing programme
  "18.2": Tests are made from outside
  "18.3": Findings are fixed
  "18.4": Defences are validated after tests
  "18.5": Tests are made from inside
