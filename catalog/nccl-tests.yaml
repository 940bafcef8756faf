# NVIDIA's nccl-tests, with NVCRE's names and defaults.
kind: Category
name: nccl-tests
launch: mpi
device: gpu
output: nccl-tests
metrics: [busBandwidthGBps, algBandwidthGBps]
scales: [full-scale, intra-node, intra-rack, diagnose]
image: nvcr.io/nvidia/pytorch:26.01-py3
accepts: [enableMNNVL]
options:
  mpirunPath: mpirun
  minBytes: 8
  maxBytes: 16G
  numIterations: 100
  numCycles: 10
  timeoutPerJob: 1h
variables: {extraArgs: [], programFolder: "", mpiSuffix: _mpi}
# A program without a folder is found where the image keeps it, under the name that it has there.
command: ["${program.contains('/') ? program : programFolder + program.replace('_mpi', mpiSuffix)}",
          -b, "${minBytes}", -e, "${maxBytes}", -f, 2, -n, "${numIterations}", -N, "${numCycles}", "${extraArgs}"]
env:
  NCCL_DEBUG: INFO
  NCCL_MNNVL_ENABLE: "${enableMNNVL ? 1 : 0}"
overrides:
  - name: mpirun-of-the-image
    when: {expression: "containers && launch == 'mpi'"}
    set:
      options: {mpirunPath: /usr/local/mpi/bin/mpirun}
  # AWS builds nccl-tests together with the EFA stack.
  - name: aws-nccl-tests-image
    when: {expression: "containers && (fabric == 'efa' || platform == 'aws' && gpuArchitecture != 'gb300')"}
    set:
      image: public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9
      variables: {programFolder: /opt/nccl-tests/build/, mpiSuffix: ""}
  - name: aws-mpirun
    when: {expression: "containers && launch == 'mpi' && (fabric == 'efa' || platform == 'aws' && gpuArchitecture != 'gb300')"}
    set:
      options: {mpirunPath: /opt/amazon/openmpi/bin/mpirun}
  - name: short-runs-for-diagnosis
    when: {expression: "testScale == 'diagnose'"}
    set:
      options: {numIterations: 5, numCycles: 1, timeoutPerJob: 15m}
---
kind: Category
name: communication/nccl-all-reduce
extends: nccl-tests
summary: All-reduce bandwidth with nccl-tests
collective: all-reduce
options: {program: all_reduce_perf_mpi}
---
kind: Category
name: communication/nccl-all-gather
extends: nccl-tests
summary: All-gather bandwidth with nccl-tests
collective: all-gather
options: {program: all_gather_perf_mpi}
---
kind: Category
name: communication/nccl-alltoall
extends: nccl-tests
summary: All-to-all bandwidth with nccl-tests
collective: alltoall
options: {program: alltoall_perf_mpi}
variables: {extraArgs: [-d, uint8]}
---
kind: Category
name: communication/nccl-loopback-nvswitch
extends: nccl-tests
summary: All-reduce inside each node, over its NVLinks
launch: exec
collective: all-reduce
scales: [intra-node]
options: {program: all_reduce_perf_mpi, mpirunPath: null}
command: ["${program.contains('/') ? program : programFolder + program.replace('_mpi', mpiSuffix)}",
          -b, "${minBytes}", -e, "${maxBytes}", -f, 2, -g, "${gpusPerNode}", -n, "${numIterations}", -N, "${numCycles}"]
---
kind: Category
name: communication/nccl-loopback
extends: communication/nccl-loopback-nvswitch
summary: All-reduce inside each node, forced out through its NICs
# Published figures are for NVLink.
collective: null
options: {numIterations: 10, numCycles: 2}
env: {NCCL_SHM_DISABLE: 1, NCCL_P2P_DISABLE: 1}
