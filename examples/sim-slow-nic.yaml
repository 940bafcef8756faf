# One NIC of 128 nodes runs at a tenth of its speed.
kind: SimulatedCluster
racks: 8
nodesPerRack: 16
faults:
  - {kind: slow-nic, node: node-023, device: 5, factor: 0.1}
