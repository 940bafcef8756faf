# Two inference engines. Each needs one NVLink clique, and both stay under one spine.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: serve
spec:
  replicas: 1
  template:
    topologyConstraint: {topologyName: gb200, pack: {required: spine}}
    podCliqueScalingGroups:
      - name: engine
        replicas: 2
        cliqueNames: [leader, worker]
        topologyConstraint: {pack: {required: clique}}
    cliques:
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            containers:
              - {name: engine, image: example.com/engine, resources: {limits: {nvidia.com/gpu: 4}}}
      - name: worker
        spec:
          roleName: worker
          replicas: 2
          podSpec:
            containers:
              - {name: engine, image: example.com/engine, resources: {limits: {nvidia.com/gpu: 4}}}
