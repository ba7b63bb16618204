apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: pghush
          image: pghush:0.3.0
          # A native sidecar starts before the pod's other containers and stops after them.
          restartPolicy: Always
          args: [run, --config, /etc/pghush/pghush.conf, --admin, "0.0.0.0:9432"]
          env:
            # The kubelet and Prometheus need the admin port. /api answers only to `kubectl exec`, a port-forward and the pod itself.
            - { name: PGHUSH_ADMIN_TRUST_LOOPBACK, value: "true" }
            # The proxy leaves part of this limit for a command from `kubectl exec`.
            - { name: PGHUSH_POD_MIB, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: 1Mi } } }
          ports:
            - { name: pghush, containerPort: 6432 }
            - { name: pghush-admin, containerPort: 9432 }
          startupProbe:
            httpGet: { path: /readyz, port: pghush-admin }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: pghush-admin }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /livez, port: pghush-admin }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 192Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: pghush, mountPath: /etc/pghush, readOnly: true }
      volumes:
        - { name: pghush, configMap: { name: pghush } }
