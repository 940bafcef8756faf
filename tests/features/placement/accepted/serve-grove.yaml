---
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata:
  name: serve-0
  namespace: default
  annotations:
    grove.io/topology-name: gb200
spec:
  podgroups:
  - name: serve-0-engine-0-leader
    minReplicas: 1
    podReferences:
    - namespace: default
      name: serve-0-engine-0-leader-0
    topologyConstraint:
      packConstraint:
        preferred: nvidia.com/gpu.clique
  - name: serve-0-engine-0-worker
    minReplicas: 2
    podReferences:
    - namespace: default
      name: serve-0-engine-0-worker-0
    - namespace: default
      name: serve-0-engine-0-worker-1
    topologyConstraint:
      packConstraint:
        preferred: nvidia.com/gpu.clique
  - name: serve-0-engine-1-leader
    minReplicas: 1
    podReferences:
    - namespace: default
      name: serve-0-engine-1-leader-0
    topologyConstraint:
      packConstraint:
        preferred: nvidia.com/gpu.clique
  - name: serve-0-engine-1-worker
    minReplicas: 2
    podReferences:
    - namespace: default
      name: serve-0-engine-1-worker-0
    - namespace: default
      name: serve-0-engine-1-worker-1
    topologyConstraint:
      packConstraint:
        preferred: nvidia.com/gpu.clique
  topologyConstraint:
    packConstraint:
      required: fabric.topograph.run/tier-1
      preferred: nvidia.com/gpu.clique
  topologyConstraintGroupConfigs:
  - name: serve-0-engine-0
    podGroupNames:
    - serve-0-engine-0-leader
    - serve-0-engine-0-worker
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  - name: serve-0-engine-1
    podGroupNames:
    - serve-0-engine-1-leader
    - serve-0-engine-1-worker
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
