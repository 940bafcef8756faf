---
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata:
  name: tune
  namespace: default
  annotations:
    grove.io/topology-name: gb200
spec:
  podgroups:
  - name: tune-worker-0
    minReplicas: 3
    podReferences:
    - namespace: default
      name: tune-worker-0-0
    - namespace: default
      name: tune-worker-0-1
    - namespace: default
      name: tune-worker-0-2
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  - name: tune-worker-1
    minReplicas: 3
    podReferences:
    - namespace: default
      name: tune-worker-1-0
    - namespace: default
      name: tune-worker-1-1
    - namespace: default
      name: tune-worker-1-2
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  topologyConstraint:
    packConstraint:
      required: fabric.topograph.run/tier-1
      preferred: nvidia.com/gpu.clique
