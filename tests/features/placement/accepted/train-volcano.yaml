---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: train
  namespace: default
spec:
  minMember: 4
  minResources:
    nvidia.com/gpu: "16"
    pods: "4"
  networkTopology:
    mode: hard
    highestTierName: spine
  queue: research
  subGroupPolicy:
  - name: train-ep-0
    subGroupSize: 2
    minSubGroups: 1
    matchLabelKeys:
    - muster.dev/workload
    labelSelector:
      matchExpressions:
      - key: batch.kubernetes.io/job-completion-index
        operator: In
        values:
        - "0"
        - "1"
    networkTopology:
      mode: hard
      highestTierName: clique
  - name: train-ep-1
    subGroupSize: 2
    minSubGroups: 1
    matchLabelKeys:
    - muster.dev/workload
    labelSelector:
      matchExpressions:
      - key: batch.kubernetes.io/job-completion-index
        operator: In
        values:
        - "2"
        - "3"
    networkTopology:
      mode: hard
      highestTierName: clique
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: default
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
        muster.dev/workload: train
      annotations:
        muster.dev/gang-size: "4"
        muster.dev/topology-name: gb200
        muster.dev/pack-required: spine
        muster.dev/pack-groups: "ep=clique"
        muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
        scheduling.k8s.io/group-name: train
    spec:
      restartPolicy: Never
      containers:
      - name: train
        image: example.com/megatron
        resources:
          limits:
            nvidia.com/gpu: 4
      schedulerName: volcano
