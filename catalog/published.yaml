# What others have published for healthy systems; bus bandwidth with messages of 8 to 16 GiB. They are single
# measurements, not specifications. Where several fit a group, the lowest is used.
kind: Published
# Cards in PCIe slots share these architectures' names, and have no NVSwitch. Slices of a GPU share them too.
exceptModels: ["*-pcie*", "*-nvl", "*-mig-*", "grid-*"]
figures:
  # bfloat16, at the best shape that was found. The probe's own shape reads 9% less on an H100.
  - {gemmTFLOPs: 271, when: {gpuArchitecture: {equals: a100}}, system: an A100, source: &bekman github.com/stas00/ml-engineering}
  - {gemmTFLOPs: 794, when: {gpuArchitecture: {in: [h100, h200]}}, system: an H100, source: *bekman}
  - {gemmTFLOPs: 1745, when: {gpuArchitecture: {equals: b200}}, system: a B200, source: *bekman}
  - {gemmTFLOPs: 1769, when: {gpuArchitecture: {equals: b300}}, system: a B300, source: *bekman}
  - {gemmTFLOPs: 1822, when: {gpuArchitecture: {in: [gb200, gb300]}}, system: a GB200, source: *bekman}

  - {memoryBandwidthGBps: 1610, hostToDeviceGBps: 26,
     when: {gpuArchitecture: {equals: a100}}, system: an A100, source: &azure github.com/Azure/AI-benchmarking-guide}
  - {memoryBandwidthGBps: 2900, hostToDeviceGBps: 51, deviceToHostGBps: 52,
     when: {gpuArchitecture: {equals: h100}}, system: an H100, source: *azure}
  - {memoryBandwidthGBps: 4010, hostToDeviceGBps: 52, deviceToHostGBps: 52,
     when: {gpuArchitecture: {equals: h200}}, system: an H200, source: *azure}
  - {hostToDeviceGBps: 201, deviceToHostGBps: 193,
     when: {gpuArchitecture: {equals: gb200}}, system: a GB200, source: *azure}
  # No measurement was found for these, whose memory is faster than an H200's.
  - {memoryBandwidthGBps: 4010, when: {gpuArchitecture: {in: [b200, b300, gb200, gb300]}}, system: an H200, source: *azure}

  # Half of what is published, which is the sum of both directions.
  - {peerBandwidthGBps: 211, gpusPerNode: 8, when: {gpuArchitecture: {equals: a100}}, system: 8 x A100, source: *azure}
  - {peerBandwidthGBps: 336, gpusPerNode: 8, when: {gpuArchitecture: {in: [h100, h200]}}, system: 8 x H100, source: *azure}
  - {peerBandwidthGBps: 765, gpusPerNode: 4, when: {gpuArchitecture: {equals: gb200}}, system: 4 x GB200, source: *azure}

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
