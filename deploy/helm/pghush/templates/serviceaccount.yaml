{{- if (.Values.serviceAccount).create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata := include "pghush.metadata" (list . "" nil) | fromYaml }}
  {{- set $metadata "name" (include "pghush.serviceAccount" .) | toYaml | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
{{- end }}
