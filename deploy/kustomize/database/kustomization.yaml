apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [database.yaml]
components: [../sidecar]
patches:
  - path: drain.yaml
configMapGenerator:
  - name: pghush
    files: [pghush.conf]
    # With a fixed name, a change is reloaded instead of restarting the pod.
    options: { disableNameSuffixHash: true }
