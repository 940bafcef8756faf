# Sixteen nodes on two rails, each leaf with two cables to each of two spines. One cable loses 1% of its packets.
#   muster diagnose --backend sim --inventory examples/sim-cables.yaml --category communication/gpu-all-reduce
kind: SimulatedCluster
racks: 4
nodesPerRack: 4
rails: 2
cabling: {spines: 2, cablesPerSpine: 2}
faults:
  - {kind: lossy-cable, cable: 'leaf-02-r1:swp6', loss: 0.01}
