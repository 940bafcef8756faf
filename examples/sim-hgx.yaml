# 128 H100 nodes under two switch tiers, with three faults to find:
#   muster diagnose --backend sim --inventory examples/sim-hgx.yaml
kind: SimulatedCluster
seed: 1
racks: 8
nodesPerRack: 16
tiers:
  - {oversubscription: 1}
  - {children: 4, oversubscription: 2}
hiccups: 0.005
faults:
  - {kind: slow-nic, node: node-023, device: 5, factor: 0.5}
  - {kind: slow-gpu, node: node-071, device: 2, factor: 0.8}
  - {kind: lossy-uplink, switch: leaf-07, factor: 0.6}
