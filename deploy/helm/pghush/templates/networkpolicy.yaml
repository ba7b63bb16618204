{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pghush.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "pghush.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- with .Values.networkPolicy.clients }}
    - { ports: [{ port: postgres }], from: {{ toJson . }} }
    {{- end }}
    {{- with .Values.networkPolicy.scrapers }}
    - { ports: [{ port: admin }], from: {{ toJson . }} }
    {{- end }}
{{- end }}
