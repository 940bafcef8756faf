# Acceptance of 32 HGX H100 nodes, each with eight 400 Gb/s InfiniBand adapters. Put in your own nodes.
# The pass marks come from catalog/published.yaml. To try it on the simulator:
#   echo '{kind: SimulatedCluster, racks: 4, nodesPerRack: 8}' |
#     muster certify examples/acceptance-h100.yaml --backend sim --inventory -
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata:
  name: acceptance-h100
spec:
  target:
    nodeSelector: {nvidia.com/gpu.present: "true"}
  expectedInventory:
    nodes: ["node-[001-032]"]
    gpuProduct: h100
  gpusPerNode: 8
  categories:
    - {domain: diagnostics, variant: host}
    - {domain: diagnostics, variant: dcgm-level3}
    # These two fail a GPU that is well below the fleet's median.
    - {domain: compute, variant: gemm}
    - {domain: memory, variant: bandwidth}

    # 90% of the 479 GB/s that Azure gives for one node.
    - domain: communication
      variant: nccl-all-reduce
      options:
        testScale: intra-node
        thresholds: {busBandwidthGBps: "value >= 430"}
    - {domain: communication, variant: gpu-rails}
    # 85% of the 387 GB/s that CoreWeave gives for eight nodes.
    - domain: communication
      variant: nccl-all-reduce
      options:
        nodesPerJob: 8
        thresholds: {busBandwidthGBps: "value >= 329 && value >= 0.9 * median"}
    # 80% of the same figure, since the whole cluster crosses more switches.
    - domain: communication
      variant: nccl-all-reduce
      options:
        thresholds: {busBandwidthGBps: "value >= 310"}

    # No figure is published for this model, so groups are held to each other.
    - domain: training
      variant: nemotron5-8b
      options:
        nodesPerJob: 4
        thresholds: {avgTFLOPsPerGPU: "value >= 0.9 * median"}
