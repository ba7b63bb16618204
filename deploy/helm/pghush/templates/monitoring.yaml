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
  {{- .Files.Get "files/rules.yaml" | nindent 2 }}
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
