# The levels of the cluster in nodes.txt, the broadest first.
apiVersion: muster.dev/v1alpha1
kind: ClusterTopology
metadata:
  name: gb200
spec:
  levels:
    - {domain: spine, key: fabric.topograph.run/tier-1}
    - {domain: clique, key: nvidia.com/gpu.clique}
    - {domain: host, key: kubernetes.io/hostname}
  preferredPackDomain: clique
