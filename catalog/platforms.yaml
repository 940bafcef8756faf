# What NCCL and MPI need on each platform. These apply to every workload that may use GPUs, WorkloadRuns too.
# Variables merge by name, so none can wipe out another. Their values are those that
# NVCRE's catalog uses. Names of interfaces and paths hold only inside containers.
kind: Overrides
when: {expression: "device != 'cpu' && !category.startsWith('diagnostics/')"}
overrides:
  - name: multi-node-nvlink
    when: {gpuArchitecture: {in: [gb200, gb300]}}
    set:
      env: {NCCL_CUMEM_ENABLE: 1, NCCL_P2P_NET_CHUNKSIZE: 2097152}

  # Under Python 3.11, the torchrun of PyTorch 1.13 (Debian 12) cannot read its own default for these.
  # They now speak only of a tenth local rank, which changes nothing with any release.
  - name: torchrun-defaults
    when: {expression: "launch == 'torch' && !containers"}
    set:
      env: {PET_REDIRECTS: "9:1", PET_TEE: "9:1"}

  # Left alone, NCCL prefers an ib* interface for its bootstrap, and a pod's has no usable address.
  - name: pod-network
    when: {platform: {notIn: [onprem]}, expression: containers}
    set:
      env: {NCCL_SOCKET_IFNAME: eth0}

  # MPI only starts the ranks. Here its own RDMA transports can crash in MPI_Init.
  - name: mpi-over-tcp
    when: {expression: "launch == 'mpi' && (platform == 'aws' || containers && (platform in ['azure', 'oci'] || fabric == 'roce'))"}
    set:
      env: {OMPI_MCA_pml: ob1, OMPI_MCA_btl: "tcp,self", OMPI_MCA_coll_hcoll_enable: 0, OMPI_MCA_coll_ucc_enable: 0}
  - name: mpi-on-pod-network
    when: {platform: {notIn: [onprem]}, expression: "launch == 'mpi' && containers"}
    set:
      env: {OMPI_MCA_btl_tcp_if_include: eth0, OMPI_MCA_oob_tcp_if_include: eth0, OMPI_MCA_orte_keep_fqdn_hostnames: 1}

  - name: aws-efa
    when: {fabric: efa}
    set:
      env: {FI_PROVIDER: efa, FI_EFA_USE_DEVICE_RDMA: 1, FI_EFA_FORK_SAFE: 1}
  # NVIDIA's images select the plug-in in a shell's start-up file, and muster starts no such shell. They, AWS's installer and
  # older images each have another name for it. NCCL takes a list from 2.27 on, as the catalog's images have it.
  - name: aws-efa-plugin
    when: {fabric: efa, expression: "containers && (category.startsWith('communication/') || category.startsWith('training/'))"}
    set:
      env: {NCCL_NET_PLUGIN: "aws-ofi,ofi,libnccl-net.so"}
  # NVIDIA's images select the EFA plug-in, which crashes on RoCE. With EFA it must stay, or NCCL uses TCP.
  - name: aws-gb300-roce
    when: {platform: {equals: aws}, gpuArchitecture: {equals: gb300}, fabric: {notIn: [efa]}}
    set:
      env: {NCCL_NET_PLUGIN: none, NCCL_TUNER_PLUGIN: none, NCCL_IB_GID_INDEX: 3, NCCL_NET_GDR_C2C: 1}

  - name: gcp-roce
    when: {platform: {equals: gcp}, gpuArchitecture: {in: [gb200, gb300]}}
    set:
      env: {NCCL_NET_GDR_LEVEL: 5}
  # Google's plug-in checks these against its own list, and aborts if they differ.
  - name: gcp-tcpxo
    when: {fabric: tcpxo}
    set:
      env:
        NCCL_BUFFSIZE: 8388608
        NCCL_CROSS_NIC: 0
        NCCL_DYNAMIC_CHUNK_SIZE: 524288
        NCCL_FASTRAK_ENABLE_CONTROL_CHANNEL: 0
        NCCL_FASTRAK_ENABLE_HOTPATH_LOGGING: 0
        NCCL_FASTRAK_NUM_FLOWS: 2
        NCCL_FASTRAK_PLUGIN_ACCEPT_TIMEOUT_MS: 600000
        NCCL_FASTRAK_USE_LLCM: 1
        NCCL_FASTRAK_USE_SNAP: 1
        NCCL_MIN_NCHANNELS: 4
        NCCL_NET_GDR_LEVEL: PIX
        NCCL_NVLSTREE_MAX_CHUNKSIZE: 131072
        NCCL_NVLS_ENABLE: 0
        NCCL_P2P_NET_CHUNKSIZE: 524288
        NCCL_P2P_NVL_CHUNKSIZE: 1048576
        NCCL_P2P_PCI_CHUNKSIZE: 524288
        NCCL_PROTO: "Simple,LL128"
  - name: gcp-tcpxo-paths
    when: {fabric: tcpxo, expression: containers}
    set:
      env:
        LD_LIBRARY_PATH: /usr/lib/x86_64-linux-gnu:/usr/local/nvidia/lib64
        NCCL_FASTRAK_CTRL_DEV: eth0
        NCCL_FASTRAK_IFNAME: "eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8"
        NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY: /dev/aperture_devices
        NCCL_SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE: /usr/local/nvidia/lib64/a3plus_guest_config.textproto
        NCCL_TUNER_CONFIG_PATH: /usr/local/nvidia/lib64/a3plus_tuner_config.textproto
        NCCL_TUNER_PLUGIN: libnccl-tuner.so
  # Each pod needs Google's receive daemon beside it, in the release that goes with the nodes' plug-in. The plug-in links
  # against CUDA 12. A WorkloadRun brings its own.
  - name: gcp-tcpxo-daemon
    when: {fabric: tcpxo, expression: "containers && (category.startsWith('communication/') || category.startsWith('training/'))"}
    set:
      image: "nvcr.io/nvidia/pytorch:25.06-py3"
      options:
        podAnnotations:
          devices.gke.io/container.tcpxo-daemon: >-
            [{path: /dev/nvidia0}, {path: /dev/nvidia1}, {path: /dev/nvidia2}, {path: /dev/nvidia3}, {path: /dev/nvidia4},
            {path: /dev/nvidia5}, {path: /dev/nvidia6}, {path: /dev/nvidia7}, {path: /dev/nvidiactl}, {path: /dev/nvidia-uvm},
            {path: /dev/dmabuf_import_helper}]
        volumes:
          - {name: tcpxo-libraries, hostPath: {path: /home/kubernetes/bin/nvidia/lib64}}
          - {name: tcpxo-apertures, hostPath: {path: /dev/aperture_devices}}
          - {name: tcpxo-sys, hostPath: {path: /sys}}
          - {name: tcpxo-proc-sys, hostPath: {path: /proc/sys}}
        volumeMounts:
          - {name: tcpxo-libraries, mountPath: /usr/local/nvidia/lib64}
          - {name: tcpxo-apertures, mountPath: /dev/aperture_devices}
        initContainers:
          - name: tcpxo-daemon
            restartPolicy: Always
            image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21
            command: [sh, -c, "chmod 755 /fts/entrypoint_rxdm_container.sh && exec /fts/entrypoint_rxdm_container.sh --num_hops=2"]
            env: [{name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}]
            securityContext: {capabilities: {add: [NET_ADMIN, NET_BIND_SERVICE]}}
            volumeMounts:
              - {name: tcpxo-libraries, mountPath: /usr/local/nvidia/lib64}
              - {name: tcpxo-sys, mountPath: /hostsysfs}
              - {name: tcpxo-proc-sys, mountPath: /hostprocsysfs}

  - name: relaxed-pci-ordering
    when: {platform: {in: [azure, togetherai, nscale, mistral, forge]}}
    set:
      env: {NCCL_IB_PCI_RELAXED_ORDERING: 1}
  - name: azure-h100
    when: {platform: {equals: azure}, gpuArchitecture: {equals: h100}}
    set:
      env:
        NCCL_IB_QPS_PER_CONNECTION: 4
        NCCL_IGNORE_CPU_AFFINITY: 1
        NCCL_MIN_NCHANNELS: 32
        NCCL_NET_GDR_LEVEL: 5
        NCCL_P2P_NET_CHUNKSIZE: 2097152

  # RoCE v2's routable address has index 3. The default is link-local, and connections fail on it.
  - name: oci-roce
    when: {platform: {equals: oci}}
    set:
      env: {NCCL_IB_GID_INDEX: 3, NCCL_IB_SPLIT_DATA_ON_QPS: 0}
  - name: togetherai
    when: {platform: {equals: togetherai}}
    set:
      env: {NCCL_IB_AR_THRESHOLD: 0, NCCL_IB_QPS_PER_CONNECTION: 2, NCCL_IB_SPLIT_DATA_ON_QPS: 0, NCCL_IGNORE_CPU_AFFINITY: 1}
  - name: mistral-gb300
    when: {platform: {equals: mistral}, gpuArchitecture: {equals: gb300}}
    set:
      env: {NCCL_DMABUF_ENABLE: 0, NCCL_IB_HCA: "mlx5_0:1,mlx5_1:1,mlx5_2:1,mlx5_3:1"}
  # A host name with "forge" in it is enough to be taken for this platform, so the GPU must match too.
  - name: forge-l40
    when: {platform: {equals: forge}, gpuArchitecture: {equals: l40}}
    set:
      env: {NCCL_IB_GID_INDEX: 3, NCCL_IB_QPS_PER_CONNECTION: 4, NCCL_IB_SPLIT_DATA_ON_QPS: 0}
