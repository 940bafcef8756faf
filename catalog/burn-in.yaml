kind: Category
name: stress/burn-in
summary: Matrix multiplication and all-reduce together on every GPU, judged by the worst window
launch: probe
device: gpu
image: nvcr.io/nvidia/pytorch:26.01-py3
output: probe
metrics: [busBandwidthGBps, gemmTFLOPs]
scales: [full-scale, intra-node, intra-rack]
accepts: [enableMNNVL]
options:
  duration: 1h
  window: 30s
  maxBytes: 1G
  # Counted from the end of the load that a job was given.
  timeoutPerJob: 10m
command: [burn-in, --device, gpu, --gpus, "${gpusPerNode}", -e, "${maxBytes}", --duration, "${duration}", --window, "${window}"]
env:
  NCCL_MNNVL_ENABLE: "${enableMNNVL ? 1 : 0}"
---
kind: Category
name: stress/cpu-burn-in
summary: The burn-in on CPUs, which loads the hosts and their network
launch: probe
device: cpu
output: probe
metrics: [busBandwidthGBps, gemmTFLOPs]
scales: [full-scale, intra-node, intra-rack]
options: {duration: 1h, window: 30s, maxBytes: 4M, timeoutPerJob: 10m}
command: [burn-in, --device, cpu, --ranks-per-node, "${nodes == 1 ? 2 : 1}", -e, "${maxBytes}",
          --duration, "${duration}", --window, "${window}"]
