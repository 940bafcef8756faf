---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: gb200
spec:
  levels:
  - nodeLabel: fabric.topograph.run/tier-1
  - nodeLabel: nvidia.com/gpu.clique
  - nodeLabel: kubernetes.io/hostname
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels:
    kueue.x-k8s.io/queue-name: research
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  podFailurePolicy:
    rules:
    - action: Ignore
      onPodConditions:
      - type: DisruptionTarget
        status: "True"
  template:
    metadata:
      labels:
        muster.dev/gang: train
      annotations:
        muster.dev/gang-size: "4"
        muster.dev/topology-name: gb200
        muster.dev/pack-required: spine
        muster.dev/pack-groups: "ep=clique"
        muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
        kueue.x-k8s.io/podset-required-topology: fabric.topograph.run/tier-1
        kueue.x-k8s.io/podset-slice-required-topology: nvidia.com/gpu.clique
        kueue.x-k8s.io/podset-slice-size: "2"
    spec:
      restartPolicy: Never
      containers:
      - name: train
        image: example.com/megatron
        resources:
          limits:
            nvidia.com/gpu: 4
