# muster fabric serve --domains examples/fabric-domains.yaml
apiVersion: muster.dev/v1alpha1
kind: FabricDomains
domains:
  - name: rack1
    model: nvl72
    hosts: worker[1-18]
  - name: bench
    hosts: [bench1, bench2, bench3]
    gpusPerHost: 2
    switches: 3
    linksPerSwitch: 6
    cliqueNeedsReset: true
