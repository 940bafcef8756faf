# Runs the gang check from inside a cluster that has the KAI Scheduler. Set `image` to where you have pushed
# the image that the Containerfile builds, and the queue to one of yours that has no CPU or memory limit.
#
#   kubectl apply -f examples/conformance-kai.yaml
#   kubectl -n muster-conformance logs -f --pod-running-timeout=2m job/gang-check >gang-scheduling.md
#   kubectl -n muster-conformance get job gang-check     # Complete only if the check passed
#   kubectl delete -f examples/conformance-kai.yaml
#
# From a workstation, the same check is: muster conformance gang --scheduler kai --queue default-queue
apiVersion: v1
kind: Namespace
metadata: {name: muster-conformance}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gang-check, namespace: muster-conformance}
---
# The check makes a namespace of its own each time, so its rights cannot be confined to one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-gang-check}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [create, get, list, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, deletecollection]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [create, delete]}
  - {apiGroups: [scheduling.run.ai], resources: [podgroups], verbs: [create, list, watch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-gang-check}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-gang-check}
subjects: [{kind: ServiceAccount, name: gang-check, namespace: muster-conformance}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: gang-check, namespace: muster-conformance}
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: gang-check
      restartPolicy: Never
      containers:
        - name: muster
          image: registry.example.com/muster:latest
          command: [muster, conformance, gang, --scheduler, kai, --queue, default-queue, --quiet, --output, markdown]
          env: [{name: MUSTER_STATE_DIR, value: /tmp}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
