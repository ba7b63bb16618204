{{- define "pghush.name" -}}
{{ ternary .Release.Name (printf "%s-pghush" .Release.Name) (contains "pghush" .Release.Name) | trunc 53 | trimSuffix "-" }}
{{- end }}

{{- define "pghush.selector" -}}
app.kubernetes.io/name: pghush
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "pghush.metadata" -}}
name: {{ include "pghush.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "pghush.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The settings that the chart owns. None can be reloaded, so a change to them rolls the pods. */ -}}
{{- define "pghush.settings" -}}
listen.address = "0.0.0.0:6432"
admin.address = "0.0.0.0:9432"
upstream.address = {{ .Values.upstream | quote }}
upstream.tls.mode = {{ .Values.upstreamTls.mode }}
log.format = json
shutdown { delay = {{ .Values.shutdown.delaySeconds }}s, drain-timeout = {{ .Values.shutdown.drainSeconds }}s }
{{- if .Values.tls.secret }}
listen.tls { certificate = "/secrets/tls/tls.crt", key = "/secrets/tls/tls.key" }
{{- end }}
{{- if .Values.tls.verifyClients }}
listen.tls.client-ca = "/secrets/tls/ca.crt"
{{- end }}
{{- if .Values.upstreamTls.caSecret }}
upstream.tls.ca = "/secrets/upstream-ca/ca.crt"
{{- end }}
{{- if .Values.upstreamTls.clientSecret }}
upstream.tls { certificate = "/secrets/upstream-client/tls.crt", key = "/secrets/upstream-client/tls.key" }
{{- end }}
{{- if .Values.adminTokenSecret }}
admin.token-file = "/secrets/admin/token"
{{- end }}
{{- end }}
