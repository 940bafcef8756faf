# Four GB200 NVL72 racks, each an NVLink clique, with two faults to find:
#   muster diagnose --backend sim --inventory examples/sim-nvl72.yaml
kind: SimulatedCluster
seed: 1
gpuModel: NVIDIA-GB200
racks: 4
nodesPerRack: 18
faults:
  - {kind: slow-nvlink, node: node-012, factor: 0.8}
  - {kind: wrong-data, node: node-050, device: 1}
