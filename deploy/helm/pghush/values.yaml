# The PostgreSQL server, as host:port. Required.
upstream: ""

# More settings for the pghush block, in HOCON. A change to the rules takes effect without a restart.
config: ""

image:
  repository: pghush
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

service:
  type: ClusterIP
  port: 5432
  annotations: {}

# A kubernetes.io/tls Secret for the clients' leg. With verifyClients, its ca.crt must sign their certificates.
tls:
  secret: ""
  verifyClients: false

upstreamTls:
  mode: auto
  caSecret: "" # A Secret with ca.crt.
  clientSecret: "" # A kubernetes.io/tls Secret.

# A Secret with the key "token". Without one, the page and `pghush top` are refused; /metrics is not.
adminTokenSecret: ""

shutdown:
  delaySeconds: 5 # For the pod to leave the Service's endpoints.
  drainSeconds: 25

resources:
  requests: { cpu: 100m, memory: 128Mi }
  limits: { memory: 128Mi }

javaOpts: ""
podAnnotations: {}
nodeSelector: {}
tolerations: []

podDisruptionBudget:
  enabled: true

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  cpuUtilization: 400 # Percent of the request.

# Each list holds NetworkPolicy peers. An empty one admits nobody.
networkPolicy:
  enabled: false
  clients:
    - podSelector: {}
  scrapers:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

# These need the Prometheus Operator. The labels are those that your Prometheus selects by.
podMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: { grafana_dashboard: "1" }
