#!/bin/bash
# The Slurm lab's namespaces and links, and their faults. lab/slurm sets the variables.
# shellcheck disable=SC2154

leaves() { seq $(((hosts + per_leaf - 1) / per_leaf)); }
switches() { ip -n "$prefix-sw" "$@"; }

add_namespace() {
  ip netns add "$prefix-$1"
  ip netns exec "$prefix-$1" sysctl -qew net.ipv6.conf.{all,default}.disable_ipv6=1
  ip -n "$prefix-$1" link set lo up
}

# wire HOST INTERFACE ADDRESS PORT BRIDGE
wire() {
  switches link add "$4" type veth peer name "$2" netns "$prefix-$1"
  switches link set "$4" master "$5" up
  ip -n "$prefix-$1" addr add "$3/24" dev "$2"
  ip -n "$prefix-$1" link set "$2" up
}

build_network() {
  local i
  add_namespace sw
  add_namespace ctl
  switches link add mgmt up type bridge
  switches link add spine up type bridge
  wire ctl mgmt0 10.77.0.254 m-ctl mgmt
  for i in $(leaves); do
    switches link add "leaf$i" up type bridge
    switches link add "up$i" type veth peer name "down$i"
    switches link set "up$i" master "leaf$i" up
    switches link set "down$i" master spine up
  done
  for i in $(seq "$hosts"); do
    add_namespace "n$i"
    wire "n$i" mgmt0 "10.77.0.$i" "m-n$i" mgmt
    wire "n$i" data0 "10.78.0.$i" "d-n$i" "leaf$(((i - 1) / per_leaf + 1))"
  done
}

processes_of() {
  local host
  for host in "$@"; do ip netns pids "$prefix-$host" 2>/dev/null || true; done
}

# end_processes SIGNAL HOST...: by id, and only what runs in the lab's own namespaces.
end_processes() {
  local signal=$1 pids
  shift
  for _ in $(seq 20); do
    mapfile -t pids < <(processes_of "$@")
    ((${#pids[@]})) || return 0
    kill "-$signal" "${pids[@]}" 2>/dev/null || true
    sleep 0.1
  done
}

remove_network() {
  local names name
  mapfile -t names < <(printf '%s\n' sw ctl && seq -f n%g "$hosts")
  end_processes TERM "${names[@]}"
  end_processes KILL "${names[@]}"
  for name in "${names[@]}"; do ip netns delete "$prefix-$name" 2>/dev/null || true; done
}

# shape HOST DEVICE RATE|off
shape() {
  if [[ $3 == off ]]; then
    tc -n "$prefix-$1" qdisc delete dev "$2" root 2>/dev/null || true
  else
    tc -n "$prefix-$1" qdisc replace dev "$2" root tbf rate "$3" burst 128kb latency 50ms
  fi
  mark_fault "$3" "cap-$1-$2"
}

# Faults are noted, so that healing takes no time when there are none.
mark_fault() {
  if [[ $1 == off || $1 == 0 ]]; then rm -f "$state/run/$2.fault"; else touch "$state/run/$2.fault"; fi
}

cap() {
  local host
  (($# == 2)) || die "usage: cap LINK RATE|off"
  case $1 in
    all) for host in $(seq -f n%g "$hosts"); do cap "$host" "$2"; done ;;
    up*)
      shape sw "$1" "$2"
      shape sw "down${1#up}" "$2"
      ;;
    *)
      shape "$1" data0 "$2"
      shape sw "d-$1" "$2"
      ;;
  esac
}

loss() {
  [[ ${2:-} =~ ^([1-9]?[0-9]|100)$ ]] || die "usage: loss HOST PERCENT [INTERFACE]"
  local chance="numgen random mod 100 < $2"
  (($2 < 100)) || chance=
  ip netns exec "$prefix-$1" nft flush ruleset
  (($2 == 0)) || ip netns exec "$prefix-$1" nft -f - <<RULES
table inet lab { chain in { type filter hook input priority 0; iifname "${3:-data0}" $chance drop; }; }
RULES
  mark_fault "$2" "loss-$1"
}

heal_network() {
  local file kind host device
  for file in "$state"/run/*.fault; do
    [[ -e $file ]] || continue
    IFS=- read -r kind host device <<<"$(basename "$file" .fault)"
    if [[ $kind == cap ]]; then shape "$host" "$device" off; else loss "$host" 0; fi
  done
}
