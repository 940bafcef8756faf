#!/bin/bash
# The Kubernetes lab's certificates and control plane. lab/kubernetes sources this file.
# shellcheck disable=SC2154

new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30)

# certify NAME SUBJECT [ALTERNATIVE-NAMES]: also writes the kubeconfig NAME.conf.
certify() {
  openssl req -x509 "${new_key[@]}" -subj "$2" -CA "$pki/ca.crt" -CAkey "$pki/ca.key" -keyout "$pki/$1.key" \
    -out "$pki/$1.crt" -addext basicConstraints=CA:FALSE ${3:+-addext "subjectAltName=$3"} 2>/dev/null
  cat >"$pki/$1.conf" <<END
apiVersion: v1
kind: Config
clusters: [{name: lab, cluster: {server: "https://$net.1:6443", certificate-authority: "$pki/ca.crt"}}]
users: [{name: $1, user: {client-certificate: "$pki/$1.crt", client-key: "$pki/$1.key"}}]
contexts: [{name: lab, context: {cluster: lab, user: $1}}]
current-context: lab
END
  chmod 600 "$pki/$1.conf"
}

write_certificates() {
  local part
  mkdir -m 700 "$pki"
  openssl req -x509 "${new_key[@]}" -subj /CN=lab-ca -keyout "$pki/ca.key" -out "$pki/ca.crt" 2>/dev/null
  openssl ecparam -name prime256v1 -genkey -noout -out "$pki/accounts.key"
  certify api /CN=api "IP:$net.1,IP:${services%.*}.1,DNS:kubernetes.default.svc"
  certify admin /O=system:masters/CN=admin
  certify coredns /CN=coredns
  for part in kube-controller-manager kube-scheduler kube-proxy; do certify $part /CN=system:$part; done
}

# With etcd 3.4 a watch from no version fails unless WatchList is off. Webhooks are called at their pods' addresses,
# since no kube-proxy runs here.
keep_api_server() {
  while true; do
    kube-apiserver --etcd-servers=http://127.0.0.1:2379 "--bind-address=$net.1" "--advertise-address=$net.1" \
      "--tls-cert-file=$pki/api.crt" "--tls-private-key-file=$pki/api.key" "--client-ca-file=$pki/ca.crt" \
      --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement \
      --allow-privileged --service-account-issuer=https://kubernetes.default.svc \
      "--service-account-key-file=$pki/accounts.key" "--service-account-signing-key-file=$pki/accounts.key" \
      "--service-cluster-ip-range=$services" --enable-aggregator-routing \
      "--kubelet-client-certificate=$pki/admin.crt" "--kubelet-client-key=$pki/admin.key" \
      "--kubelet-certificate-authority=$pki/ca.crt" --kubelet-preferred-address-types=InternalIP \
      --feature-gates=WatchList=false "$@" >>"$state/log/api.log" 2>&1 &
    echo $! >"$state/run/api.inner-pid"
    wait $! || true
    await_restart api
  done
}

# The first process of the control plane's namespaces.
control_plane() {
  local api=() manager=() shared=(--leader-elect=false --secure-port=0 --kube-api-qps=200 --kube-api-burst=400)
  if [[ ${LAB_FAKE_NODES:-0} == 1 ]]; then
    api=(--disable-admission-plugins=TaintNodesByCondition) manager=('--controllers=*,-node-lifecycle-controller')
  fi
  ip link set lo up
  # A bridge's own address would change as nodes come and go.
  ip link add br0 address 02:77:00:00:00:01 up type bridge
  ip address add "$net.1/24" dev br0
  touch "$state/run/ctl.ready"
  # Without progress notices, idle watches get no bookmarks.
  etcd --data-dir "$state/etcd" --logger zap --heartbeat-interval 1000 --election-timeout 5000 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls http://127.0.0.1:2380 --initial-advertise-peer-urls http://127.0.0.1:2380 \
    --initial-cluster default=http://127.0.0.1:2380 --experimental-watch-progress-notify-interval 5s \
    >"$state/log/etcd.log" 2>&1 &
  keep_api_server "${api[@]}" &
  await 180 kubectl --kubeconfig "$pki/admin.conf" --cache-dir "$state/cache" get --raw /readyz
  kube-controller-manager "--kubeconfig=$pki/kube-controller-manager.conf" --use-service-account-credentials \
    "--service-account-private-key-file=$pki/accounts.key" "--root-ca-file=$pki/ca.crt" \
    "--flex-volume-plugin-dir=$state/flex" "${shared[@]}" "${manager[@]}" >"$state/log/controller-manager.log" 2>&1 &
  kube-scheduler "--kubeconfig=$pki/kube-scheduler.conf" "${shared[@]}" >"$state/log/scheduler.log" 2>&1 &
  # The root zone is named too, so that other names are answered as unknown, at once.
  cat >"$state/Corefile" <<END
.:53 {
  bind $net.1
  kubernetes cluster.local in-addr.arpa . {
    kubeconfig $pki/coredns.conf lab
    pods insecure
    ttl 1
  }
}
END
  coredns -conf "$state/Corefile" >"$state/log/coredns.log" 2>&1 &
  wait
}
