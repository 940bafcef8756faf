# muster-probe's tests of each GPU by itself.
kind: Category
name: probe-per-gpu
launch: probe
device: gpu
image: nvcr.io/nvidia/pytorch:26.01-py3
output: probe
scales: [intra-node]
options: {timeoutPerJob: 10m}
command: ["${test}", --device, gpu, --gpus, "${gpusPerNode}"]
---
kind: Category
name: compute/gemm
extends: probe-per-gpu
summary: cuBLAS matrix multiplication on each GPU, checked for silent corruption
metrics: [gemmTFLOPs]
accepts: [gemmFloorTFLOPS]
options:
  numIterations: 960
# An H100 reaches its power limit only after some 300 products, and its speed then swings for as many.
command: [gemm, --device, gpu, --gpus, "${gpusPerNode}", -w, "${numIterations / 3}", -n, "${numIterations}"]
---
kind: Category
name: compute/cutlass-gemm
extends: compute/gemm
summary: NVCRE's name for compute/gemm, which runs the probe and cuBLAS, not CUTLASS
---
kind: Category
name: memory/bandwidth
extends: probe-per-gpu
summary: Each GPU's own memory bandwidth
metrics: [memoryBandwidthGBps]
variables: {test: memory}
---
kind: Category
name: memory/host-copy
extends: probe-per-gpu
summary: Copies between the host and each GPU, in both directions
metrics: [hostToDeviceGBps, deviceToHostGBps]
variables: {test: host-copy}
---
kind: Category
name: memory/peer-copy
extends: probe-per-gpu
summary: Copies between each GPU and its neighbours in the node
metrics: [peerBandwidthGBps]
size: {minGpus: 2}
variables: {test: peer-copy}
