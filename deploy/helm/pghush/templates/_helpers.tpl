{{- define "pghush.name" -}}
{{- $app := .Values.nameOverride | default "pghush" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $app) (contains $app .Release.Name) -}}
{{ .Values.fullnameOverride | default $name | trunc 53 | trimSuffix "-" }}
{{- end }}

{{- define "pghush.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default "pghush" | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* An object's name, namespace and labels. It takes a list: the context, a suffix for the name, and more labels. */ -}}
{{- define "pghush.metadata" -}}
{{- $ := first . -}}
{{- $release := dict "app.kubernetes.io/version" $.Chart.AppVersion "app.kubernetes.io/managed-by" $.Release.Service -}}
name: {{ print (include "pghush.name" $) (index . 1) | quote }}
namespace: {{ quote $.Release.Namespace }}
labels:
  {{- merge (include "pghush.selector" $ | fromYaml) $release (last . | default dict) ($.Values.commonLabels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "pghush.serviceAccount" -}}
{{- with .Values.serviceAccount }}{{ .name | default (ternary (include "pghush.name" $) "" (eq .create true)) }}{{ end }}
{{- end }}

{{- /* The Secrets that are mounted, by their folder under /secrets. */ -}}
{{- define "pghush.secrets" -}}
admin: {{ .Values.adminTokenSecret | default (printf "%s-peer-token" (include "pghush.name" .)) | quote }}
{{- range $folder, $secret := dict "tls" .Values.tls.secret "upstream-ca" .Values.upstreamTls.caSecret "upstream-client" .Values.upstreamTls.clientSecret }}
{{- with $secret }}
{{ $folder }}: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Whether the pods listen on 6432. With routes alone they do not. */ -}}
{{- define "pghush.hasDefaultRoute" -}}
{{ if or .Values.upstream (not .Values.routes) }}true{{ end }}
{{- end }}

{{- /* A quantity of memory such as 1Gi in MiB, or nothing if there is none or it has another form. */ -}}
{{- define "pghush.mebibytes" -}}
{{- $text := toString . -}}
{{- with get (dict "Mi" 1 "Gi" 1024 "M" 0.95367 "G" 953.67) (regexReplaceAll `^[0-9.]+` $text "") -}}
{{ mulf . (regexFind `^[0-9.]+` $text) | ceil | int }}
{{- end -}}
{{- end }}

{{- /* A time such as 90s or 5min in whole seconds, or nothing if it is not of that form. */ -}}
{{- define "pghush.seconds" -}}
{{- $unit := regexFind `^(ms|milli|s|m|h|d)` (regexReplaceAll `^[0-9.]+\s*` (lower .) "") -}}
{{- with get (dict "ms" 0.001 "milli" 0.001 "s" 1 "m" 60 "h" 3600 "d" 86400) $unit -}}
{{ mulf . (regexFind `^[0-9.]+` $ | default 0) | ceil | int }}
{{- end -}}
{{- end }}
