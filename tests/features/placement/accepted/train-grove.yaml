---
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata:
  name: train
  namespace: default
  annotations:
    grove.io/topology-name: gb200
spec:
  podgroups:
  - name: train-ep-0
    minReplicas: 2
    podReferences:
    - namespace: default
      name: train-0
    - namespace: default
      name: train-1
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  - name: train-ep-1
    minReplicas: 2
    podReferences:
    - namespace: default
      name: train-2
    - namespace: default
      name: train-3
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  topologyConstraint:
    packConstraint:
      required: fabric.topograph.run/tier-1
      preferred: nvidia.com/gpu.clique
