# Stands in for your application. It needs only the label, and 127.0.0.1:6432 as its database.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: application
  labels: { pghush: sidecar }
spec:
  selector:
    matchLabels: { app: application }
  template:
    metadata:
      labels: { app: application }
    spec:
      containers:
        - name: application
          image: postgres:18
          command: [sleep, infinity]
          env:
            - { name: PGHOST, value: 127.0.0.1 }
            - { name: PGPORT, value: "6432" }
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
