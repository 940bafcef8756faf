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
    labelSelector:
      matchLabels:
        muster.dev/subgroup: train-ep-0
    networkTopology:
      mode: hard
      highestTierName: clique
  - name: train-ep-1
    subGroupSize: 2
    minSubGroups: 1
    labelSelector:
      matchLabels:
        muster.dev/subgroup: train-ep-1
    networkTopology:
      mode: hard
      highestTierName: clique
