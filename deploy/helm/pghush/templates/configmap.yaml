apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pghush.metadata" (list . "" nil) | nindent 2 }}
data:
  {{- dict "pghush.conf" (include "pghush.file" .) | toYaml | nindent 2 }}
