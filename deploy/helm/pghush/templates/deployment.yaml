{{- $secrets := dict "tls" .Values.tls.secret "upstream-ca" .Values.upstreamTls.caSecret "upstream-client" .Values.upstreamTls.clientSecret "admin" .Values.adminTokenSecret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pghush.metadata" . | nindent 2 }}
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
      labels:
        {{- include "pghush.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "pghush.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.drainSeconds 5 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "pghush.selector" . | nindent 14 }}
      containers:
        - name: pghush
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run, --config, /etc/pghush/pghush.conf]
          env:
            - { name: JAVA_OPTS, value: {{ .Values.javaOpts | quote }} }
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
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # No subPath: the kubelet updates only whole volumes.
          volumeMounts:
            - { name: config, mountPath: /etc/pghush, readOnly: true }
            {{- range $name, $secret := $secrets }}
            {{- if $secret }}
            - { name: {{ $name }}, mountPath: /secrets/{{ $name }}, readOnly: true }
            {{- end }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ include "pghush.name" . }} } }
        {{- range $name, $secret := $secrets }}
        {{- if $secret }}
        - { name: {{ $name }}, secret: { secretName: {{ $secret | quote }} } }
        {{- end }}
        {{- end }}
