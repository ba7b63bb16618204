apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: pghush
          image: pghush:0.2.0
          # A native sidecar starts before the pod's other containers and stops after them.
          restartPolicy: Always
          args: [run, --config, /etc/pghush/pghush.conf, --admin, "0.0.0.0:9432"]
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
            limits: { memory: 128Mi }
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
