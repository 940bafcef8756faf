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
  name: serve-0
  namespace: default
spec:
  minMember: 6
  topologyConstraint:
    requiredTopologyLevel: fabric.topograph.run/tier-1
    preferredTopologyLevel: nvidia.com/gpu.clique
    topology: gb200
  queue: research
  subGroups:
  - name: serve-0-engine-0
    topologyConstraint:
      requiredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: serve-0-engine-0-leader
    parent: serve-0-engine-0
    minMember: 1
    topologyConstraint:
      preferredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: serve-0-engine-0-worker
    parent: serve-0-engine-0
    minMember: 2
    topologyConstraint:
      preferredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: serve-0-engine-1
    topologyConstraint:
      requiredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: serve-0-engine-1-leader
    parent: serve-0-engine-1
    minMember: 1
    topologyConstraint:
      preferredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
  - name: serve-0-engine-1-worker
    parent: serve-0-engine-1
    minMember: 2
    topologyConstraint:
      preferredTopologyLevel: nvidia.com/gpu.clique
      topology: gb200
