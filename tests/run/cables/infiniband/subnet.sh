#!/bin/bash
# usage: subnet.sh FOLDER COMMAND...
# Runs COMMAND in FOLDER beside ibsim and OpenSM, in a network namespace of its own. FOLDER gets the scan, fabric.txt,
# and saved counters. There ibqueryerrors first sets the counters that the file before lists, and at its next call those of after.
# SUBNET gives the leaves, the hosts under each and the adapters of a host, each with leaves of its own. There is a spine for each host of a leaf.
set -euo pipefail
[[ -n ${IN_SUBNET:-} ]] || IN_SUBNET=1 exec unshare --net --map-root-user "$0" "$@"
export PATH=$PATH:/usr/sbin:/sbin OSM_CACHE_DIR=$1 OSM_TMP_DIR=$1
cd "$1"
shift
ip link set lo up

read -r leaves hosts rails <<<"${SUBNET:-2 2 1}"
{
  for ((rail = 0; rail < rails; ++rail)); do
    for ((leaf = 1; leaf <= leaves; ++leaf)); do
      switch=leaf$((rail * leaves + leaf))
      for ((port = 1; port <= hosts; ++port)); do
        printf 'Hca 1 "n%d mlx5_%d"\n[1] "%s"[%d]\n\n' $(((leaf - 1) * hosts + port)) "$rail" "$switch" "$port"
      done
    done
  done
  for ((leaf = 0; leaf < leaves * rails; ++leaf)); do
    printf 'Switch 64 "leaf%d"\n' $((leaf + 1))
    for ((port = 1; port <= hosts; ++port)); do
      printf '[%d] "n%d mlx5_%d"[1]\n' "$port" $((leaf % leaves * hosts + port)) $((leaf / leaves))
      printf '[%d] "spine%d"[%d]\n' $((hosts + port)) "$port" $((leaf + 1))
    done
    echo
  done
  for ((spine = 1; spine <= hosts; ++spine)); do
    printf 'Switch 64 "spine%d"\n' "$spine"
    for ((leaf = 1; leaf <= leaves * rails; ++leaf)); do printf '[%d] "leaf%d"[%d]\n' "$leaf" "$leaf" $((hosts + spine)); done
    echo
  done
} >subnet.net

mkfifo console
exec 3<>console
ibsim -s subnet.net <&3 >ibsim.log 2>&1 &
simulator=$!
until ibsim-run ibnetdiscover >/dev/null 2>&1; do sleep 0.1; done
ibsim-run opensm -f opensm.log --dump_files_dir . >/dev/null 2>&1 &
trap 'kill -KILL $! "$simulator"; wait' EXIT
until ibsim-run iblinkinfo 2>/dev/null | grep Active >/dev/null; do sleep 0.1; done
ibsim-run ibnetdiscover >fabric.txt 2>/dev/null

mkdir bin
cat >bin/ibqueryerrors <<END
#!/bin/sh
cd "$PWD"
when=before
[ ! -e before.txt ] || when=after
sed 's/^/PerformanceSet /' \$when >console
sleep 0.3
ibsim-run $(command -v ibqueryerrors) "\$@" | tee \$when.txt
END
chmod +x bin/ibqueryerrors
PATH=$PWD/bin:$PATH "$@"
