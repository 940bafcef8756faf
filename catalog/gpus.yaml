# How nodes are usually built, by GPU architecture. What a node itself reports comes first.
kind: Gpus
architectures:
  a100: {gpusPerNode: 8, nicsPerNode: 8}
  h100: {gpusPerNode: 8, nicsPerNode: 8}
  h200: {gpusPerNode: 8, nicsPerNode: 8}
  b200: {gpusPerNode: 8, nicsPerNode: 8}
  b300: {gpusPerNode: 8, nicsPerNode: 8}
  gb200: {gpusPerNode: 4, nicsPerNode: 8, multiNodeNvlink: true}
  gb300: {gpusPerNode: 4, nicsPerNode: 8, multiNodeNvlink: true}
  l40: {gpusPerNode: 8, nicsPerNode: 4}
  l40s: {gpusPerNode: 8, nicsPerNode: 8}
  rtxpro6000: {gpusPerNode: 8, nicsPerNode: 0}
