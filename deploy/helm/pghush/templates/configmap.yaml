apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pghush.metadata" . | nindent 2 }}
data:
  pghush.conf: |
    pghush {
      {{- include "pghush.settings" . | nindent 6 }}
      {{- .Values.config | nindent 6 }}
    }
