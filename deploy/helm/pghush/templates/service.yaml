apiVersion: v1
kind: Service
metadata:
  {{- include "pghush.metadata" (list . "" .Values.service.labels) | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  {{- range $key, $value := pick .Values.service "internalTrafficPolicy" "externalTrafficPolicy" "loadBalancerSourceRanges" "loadBalancerClass" }}
  {{- with $value }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  selector:
    {{- include "pghush.selector" . | nindent 4 }}
  ports:
    {{- if include "pghush.hasDefaultRoute" . }}
    - { name: postgres, port: {{ .Values.service.port }}, targetPort: postgres{{ with .Values.service.nodePort }}, nodePort: {{ int . }}{{ end }} }
    {{- end }}
    {{- /* The pods do not declare these ports, so that a new route needs no new pods. */}}
    {{- range .Values.routes }}
    - { name: postgres-{{ int .port }}, port: {{ int .port }} }
    {{- end }}
---
# Its name has the address of each pod, for admin.peers. A pod that drains is not ready, but still has sessions to show.
apiVersion: v1
kind: Service
metadata:
  {{- include "pghush.metadata" (list . "-peers" nil) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "pghush.selector" . | nindent 4 }}
  ports:
    - { name: admin, port: 9432, targetPort: admin }
