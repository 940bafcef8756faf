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
