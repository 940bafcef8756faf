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
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: serve
  labels:
    kueue.x-k8s.io/queue-name: research
spec:
  replicas: 1
  template:
    topologyConstraint:
      topologyName: gb200
      pack:
        required: spine
    podCliqueScalingGroups:
    - name: engine
      replicas: 2
      cliqueNames:
      - leader
      - worker
      topologyConstraint:
        pack:
          required: clique
    cliques:
    - name: leader
      spec:
        roleName: leader
        replicas: 1
        podSpec:
          containers:
          - name: engine
            image: example.com/engine
            resources:
              limits:
                nvidia.com/gpu: 4
    - name: worker
      spec:
        roleName: worker
        replicas: 2
        podSpec:
          containers:
          - name: engine
            image: example.com/engine
            resources:
              limits:
                nvidia.com/gpu: 4
