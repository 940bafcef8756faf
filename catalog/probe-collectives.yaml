# muster-probe's collectives: on GPUs with NCCL, and on CPUs with Gloo.
kind: Category
name: probe-gpu-collective
launch: probe
device: gpu
image: nvcr.io/nvidia/pytorch:26.01-py3
output: probe
metrics: [busBandwidthGBps, algBandwidthGBps]
scales: [full-scale, intra-node, intra-rack, diagnose]
accepts: [enableMNNVL]
options: {minBytes: 8, maxBytes: 8G, numIterations: 20, numCycles: 1, timeoutPerJob: 15m}
command: ["${test}", --device, gpu, --gpus, "${gpusPerNode}",
          -b, "${minBytes}", -e, "${maxBytes}", -f, 2, -n, "${numIterations}", -N, "${numCycles}"]
env:
  NCCL_MNNVL_ENABLE: "${enableMNNVL ? 1 : 0}"
  # Only so does NCCL say which network it takes.
  NCCL_DEBUG: INFO
  NCCL_DEBUG_SUBSYS: INIT
---
kind: Category
name: probe-cpu-collective
launch: probe
device: cpu
output: probe
metrics: [busBandwidthGBps, algBandwidthGBps]
scales: [full-scale, intra-node, intra-rack, diagnose]
options: {minBytes: 1K, maxBytes: 16M, numIterations: 5, numCycles: 1, timeoutPerJob: 10m}
# A node by itself runs two ranks, or there would be nothing to send.
command: ["${test}", --device, cpu, --ranks-per-node, "${nodes == 1 ? 2 : 1}",
          -b, "${minBytes}", -e, "${maxBytes}", -f, 2, -n, "${numIterations}", -N, "${numCycles}"]
---
kind: Category
name: communication/gpu-all-reduce
extends: probe-gpu-collective
summary: All-reduce bandwidth on GPUs, with the probe and NCCL
collective: all-reduce
variables: {test: all-reduce}
---
kind: Category
name: communication/gpu-all-gather
extends: probe-gpu-collective
summary: All-gather bandwidth on GPUs, with the probe and NCCL
collective: all-gather
variables: {test: all-gather}
---
kind: Category
name: communication/gpu-reduce-scatter
extends: probe-gpu-collective
summary: Reduce-scatter bandwidth on GPUs, with the probe and NCCL
collective: reduce-scatter
variables: {test: reduce-scatter}
---
kind: Category
name: communication/gpu-alltoall
extends: probe-gpu-collective
summary: All-to-all bandwidth on GPUs, with the probe and NCCL
collective: alltoall
variables: {test: alltoall}
---
kind: Category
name: communication/gpu-sendrecv
extends: probe-gpu-collective
summary: Send and receive bandwidth on GPUs, with the probe and NCCL
collective: sendrecv
variables: {test: sendrecv}
---
kind: Category
name: communication/cpu-all-reduce
extends: probe-cpu-collective
summary: All-reduce bandwidth on CPUs, with the probe and Gloo
collective: all-reduce
variables: {test: all-reduce}
---
kind: Category
name: communication/cpu-all-gather
extends: probe-cpu-collective
summary: All-gather bandwidth on CPUs, with the probe and Gloo
collective: all-gather
variables: {test: all-gather}
---
kind: Category
name: communication/cpu-reduce-scatter
extends: probe-cpu-collective
summary: Reduce-scatter bandwidth on CPUs, with the probe and Gloo
collective: reduce-scatter
variables: {test: reduce-scatter}
---
kind: Category
name: communication/cpu-alltoall
extends: probe-cpu-collective
summary: All-to-all bandwidth on CPUs, with the probe and Gloo
collective: alltoall
variables: {test: alltoall}
---
kind: Category
name: communication/cpu-sendrecv
extends: probe-cpu-collective
summary: Send and receive bandwidth on CPUs, with the probe and Gloo
collective: sendrecv
variables: {test: sendrecv}
---
kind: Category
name: communication/gpu-rails
extends: probe-gpu-collective
summary: Each NIC rail by itself, between pairs of nodes
metrics: [railBandwidthGBps]
scales: [full-scale, intra-rack]
size: {minNodes: 2}
accepts: []
options:
  nodesPerJob: 2
  minBytes: 1G
  maxBytes: 1G
variables: {test: rails}
# NCCL's own lines tell which NIC each rail took.
env: {NCCL_MNNVL_ENABLE: 0, NCCL_DEBUG_SUBSYS: "INIT,NET"}
---
kind: Category
name: communication/cpu-rails
extends: probe-cpu-collective
summary: Each interface in GLOO_SOCKET_IFNAME by itself, between pairs of nodes
metrics: [railBandwidthGBps]
scales: [full-scale, intra-rack]
size: {minNodes: 2}
options: {nodesPerJob: 2, minBytes: 16M}
variables: {test: rails}
