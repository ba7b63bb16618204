# Kubernetes stops a sidecar after the main container, so the database would be gone before the proxy began to drain.
# But it starts the preStop hooks of all containers at once, and these two turn the order around.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  template:
    spec:
      # 25 s for shutdown.drain-timeout, 5 s for the proxy to end, and 30 s for PostgreSQL's last checkpoint.
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: pghush
          lifecycle:
            preStop:
              # The proxy is process 1, unless the pod has shareProcessNamespace.
              exec: { command: [sh, -c, kill -TERM 1] }
      containers:
        - name: postgres
          lifecycle:
            preStop:
              # The proxy's admin port closes when its drain is over. Should the proxy hang, this gives up after 30 s.
              exec:
                command: [bash, -c, "while ((SECONDS < 30)) && (: </dev/tcp/127.0.0.1/9432) 2>/dev/null; do sleep 0.2; done"]
