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
  name: tune
  namespace: default
spec:
  minMember: 6
  topologyConstraint:
    requiredTopologyLevel: fabric.topograph.run/tier-1
    preferredTopologyLevel: nvidia.com/gpu.clique
    topology: gb200
  queue: research
  subGroups:
  - name: tune-worker-0
    minMember: 3
    topologyConstraint:
      requiredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: tune-worker-1
    minMember: 3
    topologyConstraint:
      requiredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
