# shellcheck shell=bash
# Starts a cluster of one node, unless it runs. dnsmasq stands in for CoreDNS.
# shellcheck source=proxy-lab/src/main/vm/common.sh
. proxy-lab/src/main/vm/common.sh
node=10.88.0.1
export KUBECONFIG=/etc/cluster/config

# Usage: daemon PROGRAM ARGUMENT...
daemon() {
  systemd-run --collect --unit "cluster-$1" --property Restart=always --property RestartSec=10 --setenv GOGC=400 "$@"
}

# Usage: api PATH [CURL_ARGUMENT...]
# It starts far sooner than kubectl.
api() {
  curl --fail --silent --no-buffer --cacert /etc/cluster/certificate --header 'Authorization: Bearer playground' "${@:2}" "https://$node:6443$1"
}

name_services() {
  api '/api/v1/endpoints?watch=1' | while read -r _; do
    { api /api/v1/services && api /api/v1/endpoints; } | jq --slurp --raw-output '
      def name: "\(.metadata.name).\(.metadata.namespace).svc.cluster.local";
      (.[1].items | map({key: name, value: [.subsets[]?.addresses[]?.ip]}) | from_entries) as $pods
      | .[0].items[] | "\(if .spec.clusterIP == "None" then $pods[name][]? else .spec.clusterIP end) \(name)"' >/etc/cluster/hosts
    systemctl kill --signal HUP cluster-dnsmasq
  done
}

start_cluster() (
  mkdir -p /etc/cluster /etc/cni/net.d
  cd /etc/cluster
  # The control plane and the database would leave the pods too little of an emulated processor.
  systemctl set-property --runtime system.slice CPUWeight=10
  modprobe --all br_netfilter overlay
  iptables --policy FORWARD ACCEPT
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip address add "$node/16" dev cni0
  ip link set cni0 up
  ip route add 10.96.0.0/16 dev cni0
  echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
    "ipam": {"type": "host-local", "subnet": "10.88.0.0/16"}}]}' >/etc/cni/net.d/pods.conflist
  # kube-apiserver reads an EC key only in this form, and not as PKCS#8.
  openssl ecparam -genkey -name prime256v1 -noout -out key
  openssl req -x509 -key key -subj /CN=cluster -addext "subjectAltName=IP:$node" -out certificate
  echo playground,admin,admin,system:masters >tokens
  cat >config <<YAML
{ apiVersion: v1, kind: Config, current-context: guest,
  clusters: [{ name: guest, cluster: { server: "https://$node:6443", certificate-authority: $PWD/certificate } }],
  users: [{ name: admin, user: { token: playground } }], contexts: [{ name: guest, context: { cluster: guest, user: admin } }] }
YAML
  cat >kubelet <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
clusterDNS: [$node]
clusterDomain: cluster.local
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
runtimeRequestTimeout: 10m
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
YAML
  touch hosts
  daemon dnsmasq --keep-in-foreground --no-resolv --no-hosts --address=/#/ --addn-hosts="$PWD/hosts"
  daemon etcd --data-dir /run/etcd --heartbeat-interval 1000 --election-timeout 5000
  daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$node" --service-cluster-ip-range 10.96.0.0/16 \
    --tls-cert-file "$PWD/certificate" --tls-private-key-file "$PWD/key" --token-auth-file "$PWD/tokens" \
    --service-account-key-file "$PWD/key" --service-account-signing-key-file "$PWD/key" --service-account-issuer guest \
    --kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false --request-timeout 5m
  await api /readyz
  daemon kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 --controllers \
    deployment,replicaset,statefulset,endpoint,endpointslice,endpointslicemirroring,serviceaccount,root-ca-cert-publisher,persistentvolume-binder,garbagecollector
  daemon kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
  daemon kubelet --kubeconfig "$KUBECONFIG" --config "$PWD/kubelet" --node-ip "$node" --housekeeping-interval 1m
  daemon kube-proxy --kubeconfig "$KUBECONFIG" --conntrack-max-per-core 0
  # The controller that would do this is off, since it takes a slow node for a dead one.
  await api /api/v1/nodes/guest --request PATCH --header 'Content-Type: application/merge-patch+json' --data '{"spec": {"taints": null}}'
  await api /api/v1/namespaces/default/serviceaccounts/default
  while true; do name_services || sleep 5; done >/dev/null 2>&1 3>&- &
)

start_docker
if ! docker image inspect "pghush:$version" >/dev/null 2>&1; then
  docker import --change 'ENTRYPOINT ["/usr/bin/busybox", "sleep", "999999"]' /stand-ins/pause.tar registry.k8s.io/pause:3.6
  docker tag "$image" "pghush:$version"
  docker save "$image" "pghush:$version" postgres:18 registry.k8s.io/pause:3.6 | ctr --namespace k8s.io images import -
fi
[[ -e $KUBECONFIG ]] || start_cluster
# An emulated pod needs more time for its probes.
sed -i 's/periodSeconds: [12]$/periodSeconds: 15/; s/failureThreshold: 60$/failureThreshold: 90\n            timeoutSeconds: 60/; s/timeoutSeconds: 5$/timeoutSeconds: 60/' \
  deploy/helm/pghush/templates/deployment.yaml deploy/kustomize/sidecar/patch.yaml

# Usage: namespace NAME
# Makes one under Pod Security "restricted", for the commands that follow.
namespace() {
  api /api/v1/namespaces --json "{\"metadata\": {\"name\": \"$1\", \"labels\": {\"pod-security.kubernetes.io/enforce\": \"restricted\"}}}"
  sed "s/user: admin/&, namespace: $1/" /etc/cluster/config >"/etc/cluster/config-$1"
  KUBECONFIG=/etc/cluster/config-$1
  objects=/api/v1/namespaces/$1
}

# Usage: get KIND JQ_FILTER
get() {
  api "$objects/$1" | jq --raw-output "$2"
}

ready_pods() {
  get pods '[.items[] | select(.metadata.deletionTimestamp == null) | .status.conditions[]? | select(.type == "Ready" and .status == "True")] | length'
}
