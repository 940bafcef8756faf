#!/bin/bash
# A node of the Kubernetes lab. lab/kubernetes sources this file.
# shellcheck disable=SC2154

cgroup_controllers=(cpu cpuacct cpuset memory devices freezer blkio pids systemd unified)

address_of() { echo "$net.$((10 + ${1#n}))"; }

write_node_files() {
  local folder=$state/nodes/$1
  mkdir -p "$folder"/{cni,lib,log,sysctl}
  certify "$1" "/O=system:nodes/CN=system:node:$1" "IP:$(address_of "$1")"
  echo "nameserver $net.1" >"$folder/resolv.conf"
  cat >"$folder/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:lab"
  restrict_oom_score_adj = true
  disable_apparmor = true
  stats_collect_period = 600
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"
  conf_dir = "$folder/cni"
END
  cat >"$folder/cni/10-lab.conflist" <<END
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true,
 "ipam": {"type": "host-local", "subnet": "$pods.${1#n}.0/24",
  "routes": [{"dst": "$pods.0.0/16"}, {"dst": "$net.0/24"}, {"dst": "$services"}]}}]}
END
  cat >"$folder/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: $(address_of "$1")
tlsCertFile: $pki/$1.crt
tlsPrivateKeyFile: $pki/$1.key
authentication: {x509: {clientCAFile: $pki/ca.crt}}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
protectKernelDefaults: true
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
makeIPTablesUtilChains: false
clusterDNS: [$net.1]
clusterDomain: cluster.local
resolvConf: $folder/resolv.conf
volumePluginDir: /var/lib/kubelet/volumeplugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
localStorageCapacityIsolation: false
END
}

remove_cgroup() { [[ ! -d $1 ]] || find "$1" -depth -type d -exec rmdir {} +; }
remove_cgroups() {
  local folder
  [[ -f $state/run/$1.cgroups ]] || return 0
  while read -r folder; do await 60 remove_cgroup "$folder"; done <"$state/run/$1.cgroups"
  rm -f "$state/run/$1.cgroups"
}

# Boots the node and plugs it in, and again after each crash.
keep_node() {
  write_node_files "$1"
  while true; do
    rm -f "$state/run/$1.unshared"
    spawn "$1" _node_namespaces "$1"
    await 60 test -e "$state/run/$1.unshared"
    ctl ip link add "$1" master br0 up type veth peer name eth0 netns "$(pid_of "$1")"
    ctl ip route replace "$pods.${1#n}.0/24" via "$(address_of "$1")"
    wait
    ctl ip link delete "$1" || true
    remove_cgroups "$1"
    await_restart "$1"
  done
}

# A cgroup of the node's own, below the caller's, becomes the root of what it sees.
node_namespaces() {
  local controller own folder
  for controller in "${cgroup_controllers[@]}"; do
    own=$(awk -F: -v c="$controller" '$2 == c || $2 == "name=" c || (c == "unified" && $1 == 0) {print $3}' /proc/self/cgroup)
    folder=/sys/fs/cgroup/$controller${own%/}/muster-lab-$$-$1
    mkdir "$folder"
    echo "$folder" >>"$state/run/$1.cgroups"
    if [[ $controller == cpuset ]]; then
      cat "$folder/../cpuset.cpus" >"$folder/cpuset.cpus"
      cat "$folder/../cpuset.mems" >"$folder/cpuset.mems"
    fi
    echo $$ >"$folder/cgroup.procs"
  done
  exec unshare --net --uts --ipc --cgroup --pid --mount-proc --kill-child "$0" _node "$1"
}

mount_node() {
  local folder=$state/nodes/$1 controller setting key
  umount --lazy /sys
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  for controller in "${cgroup_controllers[@]}"; do
    mkdir "/sys/fs/cgroup/$controller"
    case $controller in
      unified) mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified ;;
      systemd) mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd ;;
      *) mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller" ;;
    esac
  done
  mount -t tmpfs tmpfs /run
  mount --bind "$folder/lib" /var/lib
  mount --bind "$folder/log" /var/log
  # The kubelet would set these for the whole machine, so it is shown plain files with the values that it wants.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    key=${setting%=*}
    echo "${setting#*=}" >"$folder/sysctl/${key##*/}"
    mount --bind "$folder/sysctl/${key##*/}" "/proc/sys/$key"
  done
  # Within this node only: unshare made the tree private first.
  mount --make-rshared /
}

# The first process of the node's namespaces.
node() {
  local folder=$state/nodes/$1 other
  hostname "$1"
  touch "$state/run/$1.unshared"
  mount_node "$1"
  await 60 ip link show eth0
  ip link set lo up
  ip link set eth0 address "$(printf 02:77:00:00:01:%02x "${1#n}")" up
  ip address add "$(address_of "$1")/24" dev eth0
  ip route add "$services" dev eth0
  for other in $(all_nodes); do
    [[ $other == "$1" ]] || ip route add "$pods.${other#n}.0/24" via "$(address_of "$other")"
  done
  containerd --config "$folder/containerd.toml" >>"$state/log/$1-containerd.log" 2>&1 &
  await 120 test -S /run/containerd/containerd.sock
  for other in pause busybox; do ctr --namespace k8s.io images import "$state/images/$other.tar"; done
  kubelet --config "$folder/kubelet.yaml" --kubeconfig "$pki/$1.conf" --node-ip "$(address_of "$1")" \
    --node-labels lab.muster.dev/kubelet=true --housekeeping-interval 2m >>"$state/log/$1-kubelet.log" 2>&1 &
  # The zeros keep it from the machine's connection tracking settings.
  kube-proxy --kubeconfig "$pki/kube-proxy.conf" --proxy-mode nftables --cluster-cidr "$pods.0.0/16" --oom-score-adj 0 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 \
    >>"$state/log/$1-proxy.log" 2>&1 &
  touch "$state/run/$1.ready"
  wait
}
