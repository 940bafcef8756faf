# How a node's network is told from what it advertises. The first rule that matches wins.
kind: Fabrics
fabrics:
  - {fabric: efa, resource: vpc.amazonaws.com/efa, requestAll: true}
  - {fabric: roce, resource: "networking.gke.io.networks/rdma-[0-9]", requestAll: true}
  - {fabric: tcpxo, instanceType: a3-megagpu-8g}
  - {fabric: roce, resource: "*/*roce"}
  - {fabric: roce, resource: "*/roce*"}
  - {fabric: roce, resource: nvidia.com/mlnxnics, platform: oci}
  - {fabric: ib, resource: nvidia.com/mlnxnics}
  # These names do not say which of the two the adapters speak.
  - {fabric: ib, resource: "rdma/*"}
  - {fabric: ib, resource: "nvidia.com/rdma*"}
