# The PostgreSQL server, as host:port. Required, unless there are routes.
upstream: ""

# More servers behind the same pods. Each gets its own port of the Service, from 1024 up. For example:
#   - { name: shard1, port: 6433, upstream: "shard1:5432" }
#   - { name: shard2, port: 6434, upstream: "shard2:5432", config: "mode = observe" }
# A route's config can set listen, upstream, auth, mode, rules and mutes. It inherits the rest.
routes: []

# Rules and other settings, in HOCON: a whole file (--set-file config=pghush.conf), or only what is inside its
# pghush { ... } block. In a whole file, the chart replaces the addresses and whatever else its own values set.
config: ""

nameOverride: "" # Replaces "pghush" in the names and in the label app.kubernetes.io/name.
fullnameOverride: "" # Replaces the whole name.
commonLabels: {} # For every object, and for the pods.

image:
  repository: pghush
  tag: "" # The chart's appVersion.
  digest: "" # sha256:..., in place of the tag.
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

service:
  type: ClusterIP
  port: 5432
  nodePort: 0 # For that port. With 0, Kubernetes chooses.
  labels: {}
  annotations: {}
  internalTrafficPolicy: ""
  externalTrafficPolicy: "" # Local keeps the clients' addresses, for match.client and the list of sessions.
  loadBalancerSourceRanges: []
  loadBalancerClass: ""

# A kubernetes.io/tls Secret for the clients' leg. With verifyClients, its ca.crt must sign their certificates.
tls:
  secret: ""
  verifyClients: false

upstreamTls:
  mode: auto
  caSecret: "" # A Secret with ca.crt. The pods get none of its other keys.
  clientSecret: "" # A kubernetes.io/tls Secret.

# A Secret with the key "token", which the page and the commands then need, also through a port-forward.
# Without one, the chart makes a random token for the replicas to ask each other, and a port-forward needs none.
# A tool that renders the chart without the cluster, such as Argo CD, gets a new token each time: give it a Secret.
adminTokenSecret: ""

shutdown:
  delaySeconds: 5 # For the pod to leave the Service's endpoints.
  drainSeconds: 25

# A command from `kubectl exec` needs a memory limit of 192Mi or more. The proxy then leaves room for it.
resources:
  requests: { cpu: 100m, memory: 128Mi }
  limits: { memory: 192Mi }

javaOpts: "" # For the proxy, and not for such a command.

# Parts of the pod, as Kubernetes defines them.
podLabels: {}
podAnnotations: {}
podSecurityContext: {} # Added to runAsNonRoot and the seccomp profile.
securityContext: {} # Added to that of the container.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: [] # Empty prefers different nodes. One with no labelSelector gets that of the pods.
extraEnv: [] # config can name a variable, as ${NAME}.
extraVolumes: []
extraVolumeMounts: []

# The proxy never calls the API server, so the account's token is not mounted.
serviceAccount:
  create: false
  name: ""
  annotations: {}

podDisruptionBudget:
  enabled: true

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  cpuUtilization: 400 # Percent of the request.

# Each list holds NetworkPolicy peers. An empty one admits nobody. The replicas may always reach each other's admin port.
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
  interval: "" # Such as 15s. Empty takes Prometheus's own.
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: { grafana_dashboard: "1" }
