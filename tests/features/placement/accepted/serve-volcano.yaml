---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: serve-0
  namespace: default
spec:
  minMember: 6
  minResources:
    nvidia.com/gpu: "24"
    pods: "6"
  networkTopology:
    mode: hard
    highestTierName: spine
  queue: research
  subGroupPolicy:
  - name: serve-0-engine-0
    subGroupSize: 3
    minSubGroups: 1
    matchLabelKeys:
    - muster.dev/workload
    labelSelector:
      matchLabels:
        grove.io/podcliquescalinggroup-replica-index: "0"
    networkTopology:
      mode: hard
      highestTierName: clique
  - name: serve-0-engine-1
    subGroupSize: 3
    minSubGroups: 1
    matchLabelKeys:
    - muster.dev/workload
    labelSelector:
      matchLabels:
        grove.io/podcliquescalinggroup-replica-index: "1"
    networkTopology:
      mode: hard
      highestTierName: clique
