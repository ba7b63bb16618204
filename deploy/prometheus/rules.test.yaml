# promtool test rules deploy/prometheus/rules.test.yaml
# For each alert, the job "bad" must fire it and the job "good" must not.
rule_files: [../helm/pghush/files/rules.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - { series: 'pghush_notices_received_total{job="bad", database="d", user="u"}', values: 0+120000x60 }
      - { series: 'pghush_notices_received_total{job="good", database="d", user="u"}', values: 0+30000x60 }
      - { series: 'pghush_upstream_received_bytes_total{job="bad", kind="notice"}', values: 0+9000000x60 }
      - { series: 'pghush_upstream_received_bytes_total{job="bad", kind="rows"}', values: 0+1000000x60 }
      - { series: 'pghush_upstream_received_bytes_total{job="good", kind="notice"}', values: 0+1000000x60 }
      - { series: 'pghush_upstream_received_bytes_total{job="good", kind="rows"}', values: 0+9000000x60 }
      - { series: 'pghush_upstream_received_bytes_total{job="tiny", kind="notice"}', values: 0+600x60 }
      - { series: 'pghush_config_last_reload_successful{job="bad"}', values: 1 0x59 }
      - { series: 'pghush_config_last_reload_successful{job="good"}', values: 0x20 1x39 }
      - { series: 'pghush_upstream_connect_failures_total{job="bad"}', values: 0+3x60 }
      - { series: 'pghush_upstream_connect_failures_total{job="good"}', values: 0x48 1x11 }
      - { series: 'pghush_certificate_expiry_timestamp_seconds{job="bad", side="listen"}', values: 864000x60 }
      - { series: 'pghush_certificate_expiry_timestamp_seconds{job="good", side="listen"}', values: 8640000x60 }
      - { series: 'pghush_sessions_active{job="bad", route="a"}', values: 50x60 }
      - { series: 'pghush_sessions_active{job="bad", route="b"}', values: 40x60 }
      - { series: 'pghush_sessions_active{job="good"}', values: 70x60 }
      - { series: 'pghush_sessions_limit{job="bad"}', values: 100x60 }
      - { series: 'pghush_sessions_limit{job="good"}', values: 100x60 }
      - { series: 'pghush_buffered_bytes{job="bad"}', values: 48x60 }
      - { series: 'pghush_buffered_limit_bytes{job="bad"}', values: 100x60 }
      - { series: 'pghush_buffered_bytes{job="good"}', values: 10x44 90x3 10x11 }
      - { series: 'pghush_buffered_limit_bytes{job="good"}', values: 100x60 }
      # In "bad", one proxy dies. In "gone", all pods vanish. In "good", a pod is replaced, and a target that is no proxy is down.
      - { series: 'pghush_build_info{job="bad", instance="a"}', values: 1x10 stale }
      - { series: 'up{job="bad", instance="a"}', values: 1x10 0x49 }
      - { series: 'pghush_build_info{job="gone", instance="a"}', values: 1x10 stale }
      - { series: 'up{job="gone", instance="a"}', values: 1x10 stale }
      - { series: 'up{job="shop/pghush", instance="never-started"}', values: 0x60 }
      - { series: 'pghush_build_info{job="good", instance="old"}', values: 1x10 stale }
      - { series: 'up{job="good", instance="old"}', values: 1x10 0 stale }
      - { series: 'pghush_build_info{job="good", instance="new"}', values: _x11 1x49 }
      - { series: 'up{job="good", instance="new"}', values: _x11 1x49 }
      - { series: 'up{job="good", instance="unrelated"}', values: 0x60 }
      - { series: 'up{job="pghush/exporter", instance="unrelated"}', values: 0x60 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="PghushNoticeFlood", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushNoticeShareHigh", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushReloadFailed", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushUpstreamUnreachable", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushCertificateExpiring", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushConnectionsNearLimit", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushMemoryBudgetFull", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushDown", job="bad"}', value: 1 }
          - { labels: '{alertname="PghushDown", job="shop/pghush"}', value: 1 }
          - { labels: '{alertname="PghushAbsent", job="gone"}', value: 1 }
  # Prometheus has never seen a proxy.
  - interval: 1m
    input_series:
      - { series: 'up{job="other"}', values: 1x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PghushAbsent"}', value: 1 }
  # Alerts keep their namespace, and a job of the same name in another namespace does not hide them.
  - interval: 1m
    input_series:
      - { series: 'pghush_notices_received_total{namespace="shop", job="j", database="d", user="u"}', values: 0+120000x60 }
      - { series: 'pghush_upstream_received_bytes_total{namespace="shop", job="j", kind="notice"}', values: 0+9000000x60 }
      - { series: 'pghush_upstream_received_bytes_total{namespace="bank", job="j", kind="rows"}', values: 0+90000000x60 }
      - { series: 'pghush_build_info{namespace="gone", job="j"}', values: 1x10 stale }
      - { series: 'pghush_build_info{namespace="shop", job="j"}', values: 1x60 }
      - { series: 'up{namespace="shop", job="j"}', values: 1x60 }
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="PghushNoticeFlood", namespace="shop"}', value: 1 }
          - { labels: '{alertname="PghushNoticeShareHigh", namespace="shop"}', value: 1 }
          - { labels: '{alertname="PghushAbsent", namespace="gone"}', value: 1 }
