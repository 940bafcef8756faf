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
    matchLabelKeys:
    - muster.dev/workload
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
    matchLabelKeys:
    - muster.dev/workload
    labelSelector:
      matchLabels:
        batch.kubernetes.io/job-name: tune-worker-1
        job-name: tune-worker-1
        jobset.sigs.k8s.io/job-global-index: "1"
        jobset.sigs.k8s.io/job-index: "1"
    networkTopology:
      mode: hard
      highestTierName: clique
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: tune
  namespace: default
spec:
  replicatedJobs:
  - name: worker
    replicas: 2
    template:
      spec:
        parallelism: 3
        completions: 3
        template:
          metadata:
            annotations:
              muster.dev/topology-name: gb200
              muster.dev/pack-required: spine
              muster.dev/pack-groups: "job=clique"
              scheduling.k8s.io/group-name: tune
            labels:
              muster.dev/workload: tune
          spec:
            containers:
            - name: tune
              image: example.com/tune
              resources:
                limits:
                  nvidia.com/gpu: 4
            schedulerName: volcano
