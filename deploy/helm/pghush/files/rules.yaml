# Every rule keeps the label "namespace", by which the Prometheus Operator routes alerts.
groups:
  - name: pghush
    rules:
      - record: job_kind:pghush_upstream_received_bytes:rate5m
        expr: sum by (namespace, job, kind) (rate(pghush_upstream_received_bytes_total[5m]))
      - record: job:pghush_notice_share:ratio_rate5m
        expr: |
          sum by (namespace, job) (job_kind:pghush_upstream_received_bytes:rate5m{kind="notice"})
            / sum by (namespace, job) (job_kind:pghush_upstream_received_bytes:rate5m)
      - record: job_database_user:pghush_notices_received:rate5m
        expr: sum by (namespace, job, database, user) (rate(pghush_notices_received_total[5m]))

      # A target is a proxy if it has answered as one, or if its job has the word after any "namespace/".
      - alert: PghushDown
        expr: |
          up == 0
            and on (job, instance) (up{job=~".*pghush[^/]*"} or last_over_time(pghush_build_info[1d]))
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The proxy at {{ $labels.instance }} does not answer Prometheus."
          action: See whether it runs. Its log says why it does not start, and a pod's last state says whether it ran out of memory.
      # A job that is gone is remembered for an hour, while other jobs have proxies.
      - alert: PghushAbsent
        expr: |
          (group by (namespace, job) (last_over_time(pghush_build_info[1h])) unless on (namespace, job) up)
            or absent(pghush_build_info)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Prometheus hears from no proxy{{ with $labels.job }} of {{ . }}{{ end }}, so the other alerts cannot fire."
          action: Check that its pods exist, and that Prometheus still selects their PodMonitor or has their scrape job.
      - alert: PghushNoticeFlood
        expr: job_database_user:pghush_notices_received:rate5m > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.user }} receives over 1000 notices a second from {{ $labels.database }}."
          action: Run `pghush top` to find the line that raises them, and remove it or mute the session.
      - alert: PghushNoticeShareHigh
        expr: |
          job:pghush_notice_share:ratio_rate5m > 0.5
            and on (namespace, job) job_kind:pghush_upstream_received_bytes:rate5m{kind="notice"} > 10000
        for: 30m
        labels: { severity: info }
        annotations:
          summary: Notices are over half of what the database sends.
          action: Run `pghush suggest` for rules that stop the largest sites.
      - alert: PghushReloadFailed
        expr: pghush_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The configuration or a renewed certificate does not load. The old one still applies, but a restart would fail.
          action: The proxy's log and its page have the cause. Mend the file that they name.
      - alert: PghushUpstreamUnreachable
        expr: increase(pghush_upstream_connect_failures_total[2m]) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: New sessions cannot reach the database.
          action: The proxy's log has the cause. Check the server, upstream.address and upstream.tls.
      - alert: PghushCertificateExpiring
        expr: pghush_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.side }} certificate expires within 14 days."
          action: Renew it. The proxy picks up the new files without a restart.
      - alert: PghushConnectionsNearLimit
        expr: sum without (route) (pghush_sessions_active) / pghush_sessions_limit > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 80% of the sessions that the proxy allows are open.
          action: Look for a connection leak, add replicas, or raise limits.connections and the limit on open files.
      # From half on, the proxy makes slow readers wait, so a budget under pressure stays there and does not reach 100%.
      - alert: PghushMemoryBudgetFull
        expr: avg_over_time(pghush_buffered_bytes[2m]) / pghush_buffered_limit_bytes > 0.45
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The budget for buffered bytes stays full, so reads are smaller and replays are shorter.
          action: Look for clients that do not read their results. Give the proxy more memory or more replicas.
