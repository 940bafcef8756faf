---
apiVersion: kai.scheduler/v1alpha1
kind: Topology
metadata:
  name: gb200
spec:
  levels:
  - nodeLabel: fabric.topograph.run/tier-1
  - nodeLabel: nvidia.com/gpu.clique
  - nodeLabel: kubernetes.io/hostname
---
apiVersion: scheduling.run.ai/v2alpha2
kind: PodGroup
metadata:
  name: train
  namespace: default
spec:
  minMember: 4
  topologyConstraint:
    requiredTopologyLevel: fabric.topograph.run/tier-1
    preferredTopologyLevel: nvidia.com/gpu.clique
    topology: gb200
  queue: research
  subGroups:
  - name: train-ep-0
    minMember: 2
    topologyConstraint:
      requiredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: train-ep-1
    minMember: 2
    topologyConstraint:
      requiredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
---
apiVersion: v1
kind: Pod
metadata:
  name: train-0
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "0"
    batch.kubernetes.io/job-name: train
    job-name: train
    muster.dev/gang: train
    kai.scheduler/queue: research
    kai.scheduler/subgroup-name: train-ep-0
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "0"
    kai.scheduler/skip-podgrouper: "true"
    pod-group-name: train
spec:
  restartPolicy: Never
  containers:
  - name: train
    image: example.com/megatron
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "0"
  hostname: train-0
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: train-1
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "1"
    batch.kubernetes.io/job-name: train
    job-name: train
    muster.dev/gang: train
    kai.scheduler/queue: research
    kai.scheduler/subgroup-name: train-ep-0
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "1"
    kai.scheduler/skip-podgrouper: "true"
    pod-group-name: train
spec:
  restartPolicy: Never
  containers:
  - name: train
    image: example.com/megatron
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "1"
  hostname: train-1
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: train-2
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "2"
    batch.kubernetes.io/job-name: train
    job-name: train
    muster.dev/gang: train
    kai.scheduler/queue: research
    kai.scheduler/subgroup-name: train-ep-1
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "2"
    kai.scheduler/skip-podgrouper: "true"
    pod-group-name: train
spec:
  restartPolicy: Never
  containers:
  - name: train
    image: example.com/megatron
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "2"
  hostname: train-2
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: train-3
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "3"
    batch.kubernetes.io/job-name: train
    job-name: train
    muster.dev/gang: train
    kai.scheduler/queue: research
    kai.scheduler/subgroup-name: train-ep-1
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "3"
    kai.scheduler/skip-podgrouper: "true"
    pod-group-name: train
spec:
  restartPolicy: Never
  containers:
  - name: train
    image: example.com/megatron
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "3"
  hostname: train-3
  schedulerName: kai-scheduler
