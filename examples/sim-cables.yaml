# 64 nodes on two rails, each leaf with two cables to each of two spines. One cable loses 1% of its packets.
#   muster diagnose --backend sim --inventory examples/sim-cables.yaml --category communication/gpu-all-reduce
kind: SimulatedCluster
racks: 8
nodesPerRack: 8
rails: 2
cabling: {spines: 2, cablesPerSpine: 2}
faults:
  - {kind: lossy-cable, cable: 'leaf-02-r1:swp10', loss: 0.01}
