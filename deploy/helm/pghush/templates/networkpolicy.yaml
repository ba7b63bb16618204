{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pghush.metadata" (list . "" nil) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "pghush.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - { ports: [{ port: admin }], from: [{ podSelector: { matchLabels: {{ include "pghush.selector" . | fromYaml | toJson }} } }] }
    {{- with .Values.networkPolicy.clients }}
    - from: {{ toJson . }}
      ports:
        - { port: postgres }
        {{- range $.Values.routes }}
        - { port: {{ int .port }} }
        {{- end }}
    {{- end }}
    {{- with .Values.networkPolicy.scrapers }}
    - { ports: [{ port: admin }], from: {{ toJson . }} }
    {{- end }}
{{- end }}
