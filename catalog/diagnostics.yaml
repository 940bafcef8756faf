# Checks of each node by itself.
kind: Category
name: diagnostics/host
summary: GPU count, ECC, PCIe width, fabric state and Xids, and settings that differ from the fleet's
launch: exec
device: any
output: host
scales: [intra-node]
image: nvcr.io/nvidia/cloud-native/dcgm:4.5.2-1-ubuntu22.04
# nvidia-smi can take a minute where persistence mode is off.
options: {timeoutPerJob: 5m}
script: host-check.sh
command: [sh, -c, "${script}", host-check]
---
kind: Category
name: dcgm
launch: exec
device: gpu
output: dcgm
scales: [intra-node]
image: nvcr.io/nvidia/cloud-native/dcgm:4.5.2-1-ubuntu22.04
options: {dcgmHost: localhost}
variables: {parameters: []}
command: [dcgmi, diag, --host, "${dcgmHost}", --run, "${level}", --json, --verbose,
          "${parameters == [] ? [] : ['-p', parameters.join(';')]}"]
overrides:
  - name: gpu-operator-dcgm-service
    when: {expression: containers}
    set:
      options: {dcgmHost: "nvidia-dcgm.gpu-operator.svc:5555"}
---
kind: Category
name: diagnostics/dcgm-level1
extends: dcgm
summary: DCGM's software and deployment checks, in seconds
options: {timeoutPerJob: 5m}
variables: {level: 1}
---
kind: Category
name: diagnostics/dcgm-level2
extends: dcgm
summary: DCGM level 1, with GPU memory and PCIe tests, in minutes
options: {timeoutPerJob: 20m}
variables: {level: 2}
---
kind: Category
name: diagnostics/dcgm-level3
extends: dcgm
summary: DCGM level 2, with bandwidth, stress and power tests, in about half an hour
options: {timeoutPerJob: 1h}
variables: {level: 3}
---
kind: Category
name: diagnostics/dcgm-level4
extends: dcgm
summary: DCGM level 3, with memtest, the pulse test and longer loads, in about an hour and a half
options: {timeoutPerJob: 3h}
variables:
  level: 4
  parameters: [targeted_power.test_duration=1200, targeted_stress.test_duration=1200]
overrides:
  # The image holds DCGM 4. A host may have version 3, which has no such test.
  - name: dcgm4-nvbandwidth
    when: {expression: containers}
    set:
      variables:
        parameters: [targeted_power.test_duration=1200, targeted_stress.test_duration=1200, nvbandwidth.is_allowed=true]
