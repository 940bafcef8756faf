---
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata:
  name: train
  namespace: default
  annotations:
    grove.io/topology-name: gb200
spec:
  podgroups:
  - name: train-ep-0
    minReplicas: 2
    podReferences:
    - namespace: default
      name: train-0
    - namespace: default
      name: train-1
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  - name: train-ep-1
    minReplicas: 2
    podReferences:
    - namespace: default
      name: train-2
    - namespace: default
      name: train-3
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  topologyConstraint:
    packConstraint:
      required: fabric.topograph.run/tier-1
      preferred: nvidia.com/gpu.clique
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
    grove.io/podgang: train
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "0"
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
    grove.io/podgang: train
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "1"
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
    grove.io/podgang: train
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "2"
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
    grove.io/podgang: train
  annotations:
    muster.dev/gang-size: "4"
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "ep=clique"
    muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    batch.kubernetes.io/job-completion-index: "3"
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
