{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "pghush.metadata" (list . "" .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "pghush.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - { port: admin, path: /metrics{{ with .Values.podMonitor.interval }}, interval: {{ . }}{{ end }} }
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "pghush.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- $rules := .Files.Get "files/rules.yaml" }}
  {{- /* A series that is absent has no namespace, and the Operator routes alerts by that label. */}}
  {{- $rules = $rules | replace "absent(pghush_build_info)" (printf `label_replace(absent(pghush_build_info), "namespace", %q, "", "")` .Release.Namespace) }}
  {{- if .Values.podMonitor.enabled }}
  {{- /* The Operator names the job after the PodMonitor, so these alerts need not guess which targets are proxies. */}}
  {{- $job := printf `job="%s/%s"` .Release.Namespace (include "pghush.name" .) }}
  {{- $rules = $rules | replace `job=~".*pghush[^/]*"` $job | replace "absent(pghush_build_info)" (printf "absent(pghush_build_info{%s})" $job) }}
  {{- end }}
  {{- $rules | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pghush.metadata" (list . "-dashboard" .Values.dashboard.labels) | nindent 2 }}
data:
  pghush.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
