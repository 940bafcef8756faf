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
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: tune
  labels:
    kueue.x-k8s.io/queue-name: research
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
              kueue.x-k8s.io/podset-required-topology: fabric.topograph.run/tier-1
              kueue.x-k8s.io/podset-slice-required-topology: nvidia.com/gpu.clique
              kueue.x-k8s.io/podset-slice-size: "3"
          spec:
            containers:
            - name: tune
              image: example.com/tune
              resources:
                limits:
                  nvidia.com/gpu: 4
