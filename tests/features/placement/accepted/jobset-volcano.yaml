---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: tune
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
  - name: tune-worker-0
    subGroupSize: 3
    minSubGroups: 1
    labelSelector:
      matchLabels:
        batch.kubernetes.io/job-name: tune-worker-0
        job-name: tune-worker-0
        jobset.sigs.k8s.io/job-global-index: "0"
        jobset.sigs.k8s.io/job-index: "0"
    networkTopology:
      mode: hard
      highestTierName: clique
  - name: tune-worker-1
    subGroupSize: 3
    minSubGroups: 1
    labelSelector:
      matchLabels:
        batch.kubernetes.io/job-name: tune-worker-1
        job-name: tune-worker-1
        jobset.sigs.k8s.io/job-global-index: "1"
        jobset.sigs.k8s.io/job-index: "1"
    networkTopology:
      mode: hard
      highestTierName: clique
