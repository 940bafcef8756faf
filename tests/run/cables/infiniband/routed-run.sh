#!/bin/bash
# A launcher that plays nccl-tests over ibsim's subnet. Its ring is slow by half if ibtracert finds a step of it to
# leave by a port that the file slow lists, as "leaf2:6" or "n3 mlx5_0:1".
set -euo pipefail
IFS=, read -ra nodes <<<"$MUSTER_HOSTS"
lid_of() { sed -n "s/.*# \"$1\" lid \([0-9]*\).*/\1/p" fabric.txt; }
ports_between() {
  mkdir -p traced
  [[ -s traced/$1-$2 ]] || ibsim-run ibtracert "$(lid_of "$1")" "$(lid_of "$2")" 2>/dev/null |
    awk -F'"' '/^\[/ { print name ":" substr($1, 2, index($1, "]") - 2) } NF > 1 { name = $2 }' >"traced/$1-$2"
  cat "traced/$1-$2"
}

adapters=${NCCL_IB_HCA:-$(grep -o 'mlx5_[0-9]*' fabric.txt | sort -u)}
speed=0 divisor=1
for adapter in ${adapters#=}; do
  speed=$((speed + 48))
  for ((i = 0; i < ${#nodes[@]} && ${#nodes[@]} > 1; ++i)); do
    ports=$(ports_between "${nodes[i]} $adapter" "${nodes[(i + 1) % ${#nodes[@]}]} $adapter")
    ! grep -qxFf slow <<<"$ports" || divisor=2
  done
done
speed=$((speed / divisor)).$((RANDOM % 4))
echo '#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong'
echo " 17179869184 4294967296 float sum -1 1000.0 $speed $speed 0 1000.0 $speed $speed 0"
printf '# Out of bounds values : 0 OK\n# Avg bus bandwidth    : %s\n' "$speed"
