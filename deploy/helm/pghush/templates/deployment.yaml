{{- $secrets := include "pghush.secrets" . | fromYaml -}}
{{- $selector := include "pghush.selector" . | fromYaml -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pghush.metadata" (list . "" nil) | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "pghush.selector" . | nindent 6 }}
  template:
    metadata:
      {{- /* The chart's version is not among these, since a new chart alone is no reason for new pods. */}}
      labels:
        {{- merge (dict) $selector (.Values.podLabels | default dict) (.Values.commonLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- $checksum := dict "checksum/settings" (include "pghush.needingRestart" . | sha256sum) }}
        {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ include "pghush.graceSeconds" . }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with include "pghush.serviceAccount" . }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      {{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
      securityContext: {{ mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toJson }}
      topologySpreadConstraints:
        {{- $byNode := dict "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" }}
        {{- range .Values.topologySpreadConstraints | default (list $byNode) }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) | toJson }}
        {{- end }}
      containers:
        - name: pghush
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args: [run, --config, /etc/pghush/pghush.conf]
          env:
            - { name: JAVA_OPTS, value: {{ .Values.javaOpts | quote }} }
            {{- if ((.Values.resources).limits).memory }}
            - { name: PGHUSH_POD_MIB, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: 1Mi } } }
            {{- end }}
            {{- if .Values.adminTokenSecret }}
            # For a command from `kubectl exec`, which does not read the configuration.
            - { name: PGHUSH_ADMIN_TOKEN_FILE, value: /secrets/admin/token }
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: postgres, containerPort: 6432 }
            - { name: admin, containerPort: 9432 }
          startupProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /livez, port: admin }
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          {{- $unprivileged := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
          securityContext: {{ mergeOverwrite $unprivileged (.Values.securityContext | default dict) | toJson }}
          # No subPath: the kubelet updates only whole volumes.
          volumeMounts:
            - { name: config, mountPath: /etc/pghush, readOnly: true }
            {{- range $name, $secret := $secrets }}
            - { name: {{ $name }}, mountPath: /secrets/{{ $name }}, readOnly: true }
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ include "pghush.name" . | quote }} } }
        {{- range $name, $secret := $secrets }}
        - name: {{ $name }}
          secret:
            secretName: {{ $secret | quote }}
            {{- if eq $name "upstream-ca" }}
            # An operator keeps the CA's private key in the same Secret.
            items: [{ key: ca.crt, path: ca.crt }]
            {{- end }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
