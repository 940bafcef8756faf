#!/bin/bash
# A newer Slurm for the lab, in a Debian root of its own, since it needs a newer glibc. lab/slurm sets the variables.
# shellcheck disable=SC2154

# The root outlives the lab, and is made again when its list of packages changes.
install_root() {
  local wanted=$here/../scripts/packages/slurm-root
  [[ ! -e $root || -O $root ]] || die "$root belongs to another user"
  "$here/../scripts/install-packages" debootstrap
  cmp -s "$wanted" "$root/wanted" && return
  command -v debootstrap >/dev/null || skip "a newer Slurm needs debootstrap"
  claim_folder "$root"
  debootstrap --variant=minbase "--include=$(paste -sd, "$wanted")" "$suite" "$root" >"$root.log" 2>&1 ||
    die "debootstrap failed: $(tail -n 3 "$root.log")"
  mkdir -p "$root/usr/local/lib/host"
  # Our programs find there the libraries that the root lacks. Its own come first.
  echo /usr/local/lib/host >"$root/etc/ld.so.conf.d/zz-host.conf"
  touch "$root/etc/hosts"
  cp "$wanted" "$root/wanted"
}

# For a shell with mounts of its own: shows the root this machine's devices, the checkout and the tests' files.
share_with_root() {
  local folder
  for folder in /proc /sys /dev /tmp "${TMPDIR:-/tmp}" "$state" "$(realpath "$here/..")"; do
    mount --rbind --mkdir "$folder" "$root$folder"
  done
  mount --bind -o ro "/usr/lib/$(uname -m)-linux-gnu" "$root/usr/local/lib/host"
}

# Accounting, with the account ops and the QOS urgent, which preempts.
start_accounting() {
  local database=("--datadir=$state/database" --user=root --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0)
  ctl mariadb-install-db --no-defaults "${database[@]}" --skip-test-db
  ctl setsid --fork mariadbd --no-defaults "${database[@]}" --bind-address=127.0.0.1 --skip-grant-tables \
    "--socket=$state/run/database.sock"
  await 60 test -S "$state/run/database.sock"
  (umask 077 && cat >"$state/slurmdbd.conf") <<CONF
DbdHost=ctl
SlurmUser=root
AuthInfo=socket=$state/run/munge.sock
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
PidFile=$state/run/slurmdbd.pid
LogFile=$state/log/slurmdbd.log
CONF
  # With the root's client library, 11.8.9, every query of slurmdbd's fails with error 5027.
  ctl env LD_PRELOAD=/usr/local/lib/host/libmariadb.so.3 slurmdbd
  await 60 ctl sacctmgr -i add cluster lab
  ctl sacctmgr -i add qos urgent Priority=100 Preempt=normal
  ctl sacctmgr -i modify qos normal set GraceTime=30
  ctl sacctmgr -i add account users,ops
  ctl sacctmgr -i add user tenant Account=users,ops DefaultAccount=users
  ctl sacctmgr -i modify user tenant,root set QOS=normal,urgent DefaultQOS=normal
}

newer_settings() {
  cat <<CONF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=ctl
AccountingStoragePass=$state/run/munge.sock
AccountingStorageEnforce=associations,qos
PreemptType=preempt/qos
PreemptMode=CANCEL
ScronParameters=enable
CONF
}
