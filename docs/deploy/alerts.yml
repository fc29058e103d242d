# Prometheus alert rules. They expect one scrape job, named muster, for a primary and its standbys.
groups:
  - name: muster
    rules:
      - alert: MusterDown
        expr: up{job="muster"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The server does not answer. Run \"muster doctor\" in its folder."
      - alert: MusterNoPrimary
        expr: max by (job) (svc_peer_primary) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Only standbys answer. Promote one if the primary is gone."
      - alert: MusterConfigBroken
        expr: svc_config_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last load of the tree failed, and the one before is served."
      - alert: MusterEnvoysOffline
        expr: sum by (instance) (svc_envoys{status="offline"}) / sum by (instance) (svc_envoys) > 0.1 and on (instance) svc_peer_primary == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "More than a tenth of the fleet is offline."
      - alert: MusterEnvoysFailing
        expr: sum by (instance) (svc_envoys{status=~"failed|degraded"}) > 0 and on (instance) svc_peer_primary == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Some hosts cannot apply their policy."
      - alert: MusterShedding
        expr: sum by (instance) (rate(svc_checkins_total{status!="ok"}[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The server is turning check-ins away. Raise checkin.interval or its limits."
      - alert: MusterSignaturesRefused
        expr: rate(svc_sig_verify_failed_total[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Envoys are refused for {{ $labels.reason }}."
      - alert: MusterReplicaBehind
        expr: svc_backup_replica_lag_seconds > 300 or svc_backup_replica_healthy == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The replica is not keeping up. See \"muster backup status\"."
      - alert: MusterStandbyBehind
        expr: svc_peer_sync_age_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "This standby's copy is old. See \"muster peer status\"."
      - alert: MusterPeerUnreachable
        expr: svc_peers_unreachable > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A peer does not answer."
      - alert: MusterCertificateEnding
        expr: svc_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels:
          severity: critical
        annotations:
          summary: "The {{ $labels.certificate }} certificate ends within two weeks."
      - alert: MusterEnvoyCertificatesOverdue
        expr: svc_envoy_certificates_overdue > 0 and on (instance) svc_peer_primary == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Some envoys have been away for too long to be given a new certificate."
      - alert: MusterLicense
        expr: svc_license_stage > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The licence ends soon, has ended, or is at its cap."
