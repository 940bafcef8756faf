# Bus bandwidth that providers have published for healthy systems, with messages of 8 to 16 GiB. They are single
# measurements, not specifications. Where several fit a group, the lowest is used.
kind: Published
# Cards in PCIe slots share these architectures' names, and have no NVSwitch.
exceptModels: ["*-pcie*", "*-nvl"]
figures:
  - {collective: all-reduce, path: node, gpusPerNode: 8, busBandwidthGBps: 232,
     when: {gpuArchitecture: {equals: a100}}, system: 8 x A100, source: github.com/Azure/AI-benchmarking-guide}
  - {collective: all-reduce, path: node, gpusPerNode: 8, busBandwidthGBps: 479,
     when: {gpuArchitecture: {equals: h100}}, system: 8 x H100, source: github.com/Azure/AI-benchmarking-guide}
  - {collective: all-reduce, path: node, gpusPerNode: 8, busBandwidthGBps: 480,
     when: {gpuArchitecture: {equals: h200}}, system: 8 x H200, source: github.com/Azure/AI-benchmarking-guide}
  - {collective: all-reduce, path: node, gpusPerNode: 8, busBandwidthGBps: 846,
     when: {gpuArchitecture: {equals: b200}}, system: 8 x B200, source: github.com/stas00/ml-engineering}
  - {collective: all-reduce, path: node, gpusPerNode: 4, busBandwidthGBps: 680,
     when: {gpuArchitecture: {equals: gb200}}, system: 4 x GB200, source: github.com/Azure/AI-benchmarking-guide}

  - {collective: all-reduce, path: nvlink, gpusPerNode: 4, minNodes: 4, maxNodes: 18, busBandwidthGBps: 835,
     when: {gpuArchitecture: {equals: gb200}}, system: a GB200 NVL72 rack, source: github.com/coreweave/nccl-tests}
  - {collective: all-gather, path: nvlink, gpusPerNode: 4, minNodes: 4, maxNodes: 18, busBandwidthGBps: 609,
     when: {gpuArchitecture: {equals: gb200}}, system: 4 GB200 nodes on NVLink, source: &nvcre github.com/NVIDIA/cluster-readiness-engine}
  - {collective: alltoall, path: nvlink, gpusPerNode: 4, minNodes: 4, maxNodes: 18, busBandwidthGBps: 568,
     when: {gpuArchitecture: {equals: gb200}}, system: 4 GB200 nodes on NVLink, source: *nvcre}
  - {collective: all-reduce, path: nvlink, gpusPerNode: 4, minNodes: 8, maxNodes: 18, busBandwidthGBps: 923,
     when: {gpuArchitecture: {equals: gb300}}, system: 8 GB300 nodes on NVLink, source: *nvcre}
  - {collective: all-gather, path: nvlink, gpusPerNode: 4, minNodes: 8, maxNodes: 18, busBandwidthGBps: 698,
     when: {gpuArchitecture: {equals: gb300}}, system: 8 GB300 nodes on NVLink, source: *nvcre}

  - {collective: all-reduce, path: network, gpusPerNode: 8, maxNodes: 2, busBandwidthGBps: 487,
     when: &aws-h100 {platform: {equals: aws}, gpuArchitecture: {equals: h100}}, system: 2 H100 nodes on EFA, source: *nvcre}
  - {collective: all-gather, path: network, gpusPerNode: 8, maxNodes: 2, busBandwidthGBps: 338,
     when: *aws-h100, system: 2 H100 nodes on EFA, source: *nvcre}
  - {collective: alltoall, path: network, gpusPerNode: 8, maxNodes: 2, busBandwidthGBps: 79,
     when: *aws-h100, system: 2 H100 nodes on EFA, source: *nvcre}
  - {collective: all-reduce, path: network, gpusPerNode: 8, maxNodes: 32, busBandwidthGBps: 387,
     when: {platform: {notIn: [aws, gcp]}, gpuArchitecture: {in: [h100, h200]}},
     system: 8 H100 nodes on InfiniBand, source: github.com/coreweave/nccl-tests}
  - {collective: all-reduce, path: network, gpusPerNode: 8, maxNodes: 16, busBandwidthGBps: 370,
     when: {platform: {equals: aws}, gpuArchitecture: {equals: h200}},
     system: 16 H200 nodes on EFA, source: github.com/aws-samples/awsome-distributed-training}
  - {collective: all-reduce, path: network, gpusPerNode: 8, maxNodes: 2, busBandwidthGBps: 190,
     when: {platform: {equals: oci}, gpuArchitecture: {equals: a100}},
     system: 2 A100 nodes on RoCE, source: github.com/oracle-quickstart/oci-hpc-oke}
  - {collective: all-reduce, path: network, gpusPerNode: 8, maxNodes: 4, busBandwidthGBps: 382,
     when: {platform: {equals: aws}, gpuArchitecture: {equals: b200}},
     system: 4 B200 nodes on EFA, source: github.com/stas00/ml-engineering}
  - {collective: all-reduce, path: network, gpusPerNode: 4, maxNodes: 18, busBandwidthGBps: 191,
     when: &gb200 {gpuArchitecture: {equals: gb200}}, system: 4 GB200 nodes on EFA, source: *nvcre}
  - {collective: all-gather, path: network, gpusPerNode: 4, maxNodes: 18, busBandwidthGBps: 191,
     when: *gb200, system: 4 GB200 nodes on EFA, source: *nvcre}
  - {collective: alltoall, path: network, gpusPerNode: 4, maxNodes: 4, busBandwidthGBps: 58,
     when: *gb200, system: 4 GB200 nodes on EFA, source: *nvcre}
  - {collective: all-reduce, path: network, gpusPerNode: 4, maxNodes: 18, busBandwidthGBps: 200,
     when: {gpuArchitecture: {equals: gb300}},
     system: GB300 nodes on InfiniBand, source: github.com/Azure/ai-infrastructure-on-azure}
