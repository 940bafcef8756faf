apiVersion: muster.dev/v1alpha1
kind: Certification
metadata: {name: cert}
spec:
  categories: [{domain: communication, variant: nccl-all-reduce}]
