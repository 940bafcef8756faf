# Certifies four "nodes" on this machine with the real probe. It needs no GPU.
#   muster certify examples/local.yaml
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata:
  name: local
spec:
  maxBytes: 4M
  timeoutPerJob: 2m
  thresholds:
    busBandwidthGBps: "value >= 0.001"
  categories:
    - domain: communication
      variant: cpu-all-reduce
      options: {testScale: intra-node}
    - domain: communication
      variant: cpu-all-gather
      options: {nodesPerJob: 2}
    - domain: communication
      variant: cpu-alltoall
