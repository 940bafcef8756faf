# A check of your own on every node: its exit status is the verdict.
#   muster run examples/workload-exec.yaml
apiVersion: muster.dev/v1alpha1
kind: WorkloadRun
metadata:
  name: scratch-space
spec:
  numNodes: 1
  framework:
    exec:
      command: [sh, /config/check.sh]
  env:
    - {name: LEAST_KIB, value: "1024"}
  config:
    inline:
      check.sh: |
        free=$(df -Pk /tmp | awk 'NR == 2 {print $4}')
        echo "$MUSTER_NODE has $free KiB free in /tmp"
        [ "$free" -ge "$LEAST_KIB" ]
