#!/bin/bash
# The Slurm lab's configuration files. lab/slurm sets the variables.
# shellcheck disable=SC2154

# These replace the machine's own inside the lab, so names resolve without DNS.
write_host_files() {
  local i
  {
    printf '127.0.0.1 localhost\n10.77.0.254 ctl\n'
    for i in $(seq "$hosts"); do echo "10.77.0.$i n$i"; done
  } >"$state/hosts"
  printf '%s: files\n' passwd group shadow hosts services protocols >"$state/nsswitch.conf"
  { cat "$root/etc/passwd" && echo "tenant:x:61000:65534::$state/tmp:/bin/sh"; } >"$state/passwd"
}

write_slurm_files() {
  local i
  for i in $(leaves); do
    echo "SwitchName=leaf$i Nodes=n[$(((i - 1) * per_leaf + 1))-$((i * per_leaf < hosts ? i * per_leaf : hosts))]"
  done >"$state/topology.conf"
  echo "SwitchName=spine Switches=leaf[1-$i]" >>"$state/topology.conf"
  # Four null devices stand in for each host's GPUs.
  for i in 0 1 2 3; do mknod "$state/dev/gpu$i" c 1 3; done
  echo "Name=gpu File=$state/dev/gpu[0-3]" >"$state/gres.conf"
  # No cgroup is used, but slurmd's detection of them fails inside a namespace.
  echo "CgroupPlugin=$([[ -n $root ]] && echo disabled || echo cgroup/v1)" >"$state/cgroup.conf"
  cat >"$SLURM_CONF" <<CONF
ClusterName=lab
SlurmctldHost=ctl
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/run/munge.sock
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool/%n
TmpFS=$state/tmp
SlurmctldPidFile=$state/run/ctl.pid
SlurmdPidFile=$state/run/%n.pid
SlurmctldLogFile=$state/log/slurmctld.log
SlurmdLogFile=$state/log/slurmd-%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
TopologyPlugin=topology/tree
GresTypes=gpu
MpiDefault=pmix
ReturnToService=2
KillWait=2
$([[ -z $root ]] || newer_settings)
${LAB_EXTRA_CONF:-}
NodeName=n[1-$hosts] CPUs=4 RealMemory=1000 Gres=gpu:4
PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
}
