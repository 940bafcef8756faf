# Acceptance of two GB200 NVL72 racks, with four 400 Gb/s adapters in each node. Put in your own nodes.
# The pass marks come from catalog/published.yaml. To try it on the simulator:
#   echo '{kind: SimulatedCluster, gpuModel: NVIDIA-GB200, racks: 2, nodesPerRack: 18}' |
#     muster certify examples/acceptance-gb200.yaml --backend sim --inventory -
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata:
  name: acceptance-gb200
spec:
  target:
    nodeSelector: {nvidia.com/gpu.present: "true"}
  expectedInventory:
    nodes: ["node-[001-036]"]
    gpuProduct: gb200
  gpusPerNode: 4
  categories:
    - {domain: diagnostics, variant: host}
    - {domain: diagnostics, variant: dcgm-level3}
    # These two fail a GPU that is well below the fleet's median.
    - {domain: compute, variant: gemm}
    - {domain: memory, variant: bandwidth}

    # 90% of the 680 GB/s that Azure gives for one node.
    - domain: communication
      variant: nccl-all-reduce
      options:
        testScale: intra-node
        thresholds: {busBandwidthGBps: "value >= 612"}
    # 90% of the 835 GB/s that CoreWeave gives for one rack.
    - domain: communication
      variant: nccl-all-reduce
      options:
        testScale: intra-rack
        thresholds: {busBandwidthGBps: "value >= 751"}
    - {domain: communication, variant: gpu-rails}
    # The network alone: 85% of the 191 GB/s that NVIDIA gives for four nodes without NVLink between them.
    - domain: communication
      variant: nccl-all-reduce
      options:
        nodesPerJob: 4
        enableMNNVL: false
        thresholds: {busBandwidthGBps: "value >= 162"}
    # Everything at once must run with correct data. Its speed depends on the network between the racks.
    - {domain: communication, variant: nccl-all-reduce}

    # No figure is published for this model, so the racks are held to each other.
    - domain: training
      variant: nemotron5-56b
      options:
        testScale: intra-rack
        thresholds: {avgTFLOPsPerGPU: "value >= 0.9 * best"}
