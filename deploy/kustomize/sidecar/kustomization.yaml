# Adds pghush to each Deployment and StatefulSet that has the label pghush=sidecar. It needs Kubernetes 1.29 or
# later, and a ConfigMap "pghush" with the key pghush.conf.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: patch.yaml
    target: { kind: Deployment|StatefulSet, labelSelector: pghush=sidecar }
