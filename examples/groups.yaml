# A layout with one kind of its own beside Megatron's:
#   muster groups --groups examples/groups.yaml --world-size 64 --ranks-per-node 8
framework: megatron
tp: 4
pp: 2
traffic:
  dp: {bytes: 1G, threshold: value >= 40}
kinds:
  - name: checkpoint
    expression: rank / 16
    collective: all-gather
