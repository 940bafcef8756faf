# What the kernel's and the journal's messages other than Xids say. The first rule that fits a line counts.
# docs/logs.md describes the fields.

# NVIDIA's driver
- name: gpu-reset
  match: 'GPU marked for reset|NV_ERR_RESET_REQUIRED'
  group: needs-reset
  class: gpu
  meaning: the driver has marked a GPU for reset
- name: driver-start
  match: 'RmInitAdapter failed'
  group: needs-reset
  class: gpu
  meaning: the driver could not start the GPU
- name: firmware-file
  match: 'firmware(?: load for|: failed to load) nvidia/\S+ (?:failed with error -2|\(-2\))'
  group: watch
  class: configuration
  meaning: a firmware file of the driver's is not installed
  explains: driver-start
- name: driver-version
  match: 'NVRM: API mismatch'
  group: set-up
  class: configuration
  meaning: the driver's libraries and its kernel module differ
- name: nvlink-detection
  match: 'NVRM: knvlink\w+: (?:Failed to update Rx Detect|Getting peer.*failed)'
  group: watch
  class: network
  meaning: the driver could not find out which NVLinks are connected
- name: nvswitch
  match: 'detected NVSwitch fatal error .* bus id 0000(\w{4}:\w\w:\w\w)'
  group: hardware
  class: network
  meaning: the fabric manager reports a fatal NVSwitch error
- name: fabric-manager
  match: 'nv-fabricmanager.* failed! Exit code|fabricmanager\.service: (?:Failed with|.*status=\d+/FAILURE)|Failed to start .*(?i:fabric ?manager)|\[ERROR\] \[tid \d+\] .*(?i:aborting fabric manager|fabric manager .*failed|don.t match)'
  group: set-up
  class: configuration
  meaning: the fabric manager failed, and GPUs on NVSwitches cannot be used without it
- match: 'Started .*(?i:fabric ?manager)'
  ends: fabric-manager

# AMD's driver
- name: amdgpu
  match: 'amdgpu.*(?:[}:] ?uncorrectable hardware error|\b[1-9]\d* (?:new )?uncorrectable hardware errors)'
  group: hardware
  class: gpu
  meaning: uncorrectable hardware error
- name: amdgpu-lost
  match: 'amdgpu.*(?:(?:GPU|ASIC) reset(?:\(\d+\))? failed|Fatal error during GPU init|device lost from bus)'
  group: hardware
  class: gpu
  meaning: the driver could not start or reset the GPU
- name: amdgpu-reset
  match: 'amdgpu.*(?:GPU reset begin|ring \S+ timeout)'
  group: watch
  class: gpu
  meaning: the GPU hung or was reset

# PCIe
- name: pcie-fatal
  match: 'Uncorrect(?:ed|able) \(Fatal\)|DPC: ERR_FATAL'
  group: hardware
  class: host
  meaning: fatal PCIe error
- name: pcie-recovery
  match: "AER: can't recover"
  group: watch
  class: host
  meaning: its driver cannot recover from a PCIe error
- name: pcie
  match: 'PCIe Bus Error: severity=|DPC: containment event'
  group: watch
  class: host
  meaning: PCIe error that is not fatal

# RDMA adapters
- name: adapter-firmware
  match: 'mlx5.*(?:health compromised|Fatal error \d+ detected|Health issue observed.*(?:ERROR|CRITICAL|ALERT|EMERGENCY)|synd 0x\w+: (?:firmware internal error|.*(?:irisc not responding|unrecoverable))|timeout\. Will cause a leak|health recovery failed)'
  group: needs-reset
  class: network
  meaning: the adapter's firmware failed
- match: 'mlx5.*health recovery succeeded'
  ends: adapter-firmware
- name: adapter-module
  match: 'Port module event.*(?:High Temperature|Power budget exceeded|Bus stuck|Bad or shorted)'
  group: hardware
  class: network
  meaning: the adapter shut its cable or optic down
- name: adapter-cable
  match: 'Port module event.*(?:Cable unplugged|Cable error)'
  group: watch
  class: network
  meaning: the adapter's cable was unplugged or refused
- name: adapter-register
  match: 'mlx5.*ACCESS_REG.* failed'
  group: watch
  class: network
  meaning: the adapter's firmware refused a query
- name: adapter-power
  match: 'Detected insufficient power on the PCIe slot'
  group: watch
  class: network
  meaning: the slot offers the adapter too little power
- name: adapter-heat
  match: 'mlx5.*High temperature on sensors'
  group: watch
  class: network
  meaning: the adapter is too hot
- name: link-down
  match: '(?:mlx5_core|bnxt_en|ionic) \S+ .*Link (?:is )?[Dd]own|infiniband (\w+): .*Port: \d+ Link DOWN'
  group: hardware
  perHour: 3
  class: network
  meaning: the link went down

# Processors and memory. In a bank's status, a first digit of a, b, e or f means valid and not corrected.
- name: machine-check
  match: 'Machine Check Exception|Machine Check: \w+ Bank \d+: [abef]\w{15}\b|Uncorrected hardware memory error|EDAC \w+: [1-9]\d* UE |\[Hardware Error\]: +(?:event severity: fatal|Uncorrected)'
  group: hardware
  class: host
  meaning: uncorrected error of a processor, the memory or the platform
- name: corrected
  match: 'Machine check events logged|EDAC \w+: [1-9]\d* CE |\[Hardware Error\]: +event severity: (?:corrected|recoverable)'
  group: watch
  class: host
  meaning: hardware error that the system got over
- name: panic
  match: 'Kernel panic - not syncing'
  group: set-up
  class: configuration
  meaning: the kernel panicked, which software can cause too
