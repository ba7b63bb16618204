apiVersion: v1
kind: Service
metadata:
  {{- include "pghush.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "pghush.selector" . | nindent 4 }}
  ports:
    - { name: postgres, port: {{ .Values.service.port }}, targetPort: postgres }
