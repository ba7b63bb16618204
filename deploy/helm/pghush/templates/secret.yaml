{{- if not .Values.adminTokenSecret }}
{{- $name := (include "pghush.secrets" . | fromYaml).admin }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "pghush.metadata" (list . "-peer-token" nil) | nindent 2 }}
data:
  {{- /* An upgrade keeps the token, so that old and new pods can ask each other. */}}
  token: {{ ((lookup "v1" "Secret" .Release.Namespace $name).data).token | default (randAlphaNum 40 | b64enc) }}
{{- end }}
