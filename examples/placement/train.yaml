# A Megatron job of two pipeline stages, whose expert groups each need one NVLink clique.
# The gate holds its pods until all four have room.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template:
    metadata:
      labels:
        muster.dev/gang: train
      annotations:
        muster.dev/gang-size: "4"
        muster.dev/topology-name: gb200
        muster.dev/pack-required: spine
        muster.dev/pack-groups: ep=clique
        muster.dev/groups: "{framework: megatron, tp: 4, pp: 2, ep: 8, etp: 1}"
    spec:
      schedulingGates:
        - name: muster.dev/placement
      restartPolicy: Never
      containers:
        - {name: train, image: example.com/megatron, resources: {limits: {nvidia.com/gpu: 4}}}
