#!/bin/bash
# usage: subnet.sh FOLDER COMMAND...
# Runs COMMAND in FOLDER beside ibsim and OpenSM, in a network namespace of its own. FOLDER gets the scan, fabric.txt,
# and saved counters. There ibqueryerrors first sets the counters that the file before lists, and at its next call those of after.
set -euo pipefail
[[ -n ${IN_SUBNET:-} ]] || IN_SUBNET=1 exec unshare --net --map-root-user "$0" "$@"
export PATH=$PATH:/usr/sbin:/sbin OSM_CACHE_DIR=$1 OSM_TMP_DIR=$1
cd "$1"
shift
ip link set lo up

{
  for host in 1 2 3 4; do printf 'Hca 1 "n%d mlx5_0"\n[1] "leaf%d"[%d]\n\n' "$host" $(((host + 1) / 2)) $((2 - host % 2)); done
  for leaf in 1 2; do
    printf 'Switch 8 "leaf%d"\n' "$leaf"
    for port in 1 2; do printf '[%d] "n%d mlx5_0"[1]\n' "$port" $((2 * leaf - 2 + port)); done
    printf '[3] "spine1"[%d]\n[4] "spine2"[%d]\n\n' "$leaf" "$leaf"
  done
  for spine in 1 2; do printf 'Switch 8 "spine%d"\n[1] "leaf1"[%d]\n[2] "leaf2"[%d]\n\n' "$spine" $((2 + spine)) $((2 + spine)); done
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
