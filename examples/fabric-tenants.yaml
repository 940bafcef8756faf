# muster fabric apply examples/fabric-tenants.yaml
apiVersion: muster.dev/v1alpha1
kind: FabricPartitions
domain: rack1
partitions:
  - name: training
    id: 7
    members:
      - worker[1-16]
  - name: inference
    members:
      - worker17
