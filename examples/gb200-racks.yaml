# Each node, each NVLink rack, then the whole cluster. To see it catch planted faults without hardware:
#   muster certify examples/gb200-racks.yaml --backend sim --inventory examples/sim-nvl72.yaml
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata:
  name: gb200-racks
spec:
  target:
    nodeSelector: {nvidia.com/gpu.present: "true"}
  deadline: 2h
  categories:
    - domain: compute
      variant: gemm
    - domain: communication
      variant: nccl-all-reduce
      options:
        testScale: intra-rack
        thresholds: {busBandwidthGBps: "value >= 800"}
    - domain: communication
      variant: nccl-all-reduce
      options: {testScale: full-scale, numCycles: 1}
