---
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata:
  name: tune
  namespace: default
  annotations:
    grove.io/topology-name: gb200
spec:
  podgroups:
  - name: tune-worker-0
    minReplicas: 3
    podReferences:
    - namespace: default
      name: tune-worker-0-0
    - namespace: default
      name: tune-worker-0-1
    - namespace: default
      name: tune-worker-0-2
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  - name: tune-worker-1
    minReplicas: 3
    podReferences:
    - namespace: default
      name: tune-worker-1-0
    - namespace: default
      name: tune-worker-1-1
    - namespace: default
      name: tune-worker-1-2
    topologyConstraint:
      packConstraint:
        required: nvidia.com/gpu.clique
  topologyConstraint:
    packConstraint:
      required: fabric.topograph.run/tier-1
      preferred: nvidia.com/gpu.clique
---
apiVersion: v1
kind: Service
metadata:
  name: tune
  namespace: default
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    jobset.sigs.k8s.io/jobset-name: tune
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-worker-0-0
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "0"
    batch.kubernetes.io/job-name: tune-worker-0
    job-name: tune-worker-0
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
    grove.io/podgang: tune
  annotations:
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "job=clique"
    batch.kubernetes.io/job-completion-index: "0"
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
spec:
  containers:
  - name: tune
    image: example.com/tune
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "0"
  hostname: tune-worker-0-0
  subdomain: tune
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-worker-0-1
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "1"
    batch.kubernetes.io/job-name: tune-worker-0
    job-name: tune-worker-0
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
    grove.io/podgang: tune
  annotations:
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "job=clique"
    batch.kubernetes.io/job-completion-index: "1"
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
spec:
  containers:
  - name: tune
    image: example.com/tune
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "1"
  hostname: tune-worker-0-1
  subdomain: tune
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-worker-0-2
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "2"
    batch.kubernetes.io/job-name: tune-worker-0
    job-name: tune-worker-0
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
    grove.io/podgang: tune
  annotations:
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "job=clique"
    batch.kubernetes.io/job-completion-index: "2"
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
spec:
  containers:
  - name: tune
    image: example.com/tune
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "2"
  hostname: tune-worker-0-2
  subdomain: tune
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-worker-1-0
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "0"
    batch.kubernetes.io/job-name: tune-worker-1
    job-name: tune-worker-1
    jobset.sigs.k8s.io/job-global-index: "1"
    jobset.sigs.k8s.io/job-index: "1"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
    grove.io/podgang: tune
  annotations:
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "job=clique"
    batch.kubernetes.io/job-completion-index: "0"
    jobset.sigs.k8s.io/job-global-index: "1"
    jobset.sigs.k8s.io/job-index: "1"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
spec:
  containers:
  - name: tune
    image: example.com/tune
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "0"
  hostname: tune-worker-1-0
  subdomain: tune
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-worker-1-1
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "1"
    batch.kubernetes.io/job-name: tune-worker-1
    job-name: tune-worker-1
    jobset.sigs.k8s.io/job-global-index: "1"
    jobset.sigs.k8s.io/job-index: "1"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
    grove.io/podgang: tune
  annotations:
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "job=clique"
    batch.kubernetes.io/job-completion-index: "1"
    jobset.sigs.k8s.io/job-global-index: "1"
    jobset.sigs.k8s.io/job-index: "1"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
spec:
  containers:
  - name: tune
    image: example.com/tune
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "1"
  hostname: tune-worker-1-1
  subdomain: tune
  schedulerName: kai-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-worker-1-2
  namespace: default
  labels:
    batch.kubernetes.io/job-completion-index: "2"
    batch.kubernetes.io/job-name: tune-worker-1
    job-name: tune-worker-1
    jobset.sigs.k8s.io/job-global-index: "1"
    jobset.sigs.k8s.io/job-index: "1"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
    grove.io/podgang: tune
  annotations:
    muster.dev/topology-name: gb200
    muster.dev/pack-required: spine
    muster.dev/pack-groups: "job=clique"
    batch.kubernetes.io/job-completion-index: "2"
    jobset.sigs.k8s.io/job-global-index: "1"
    jobset.sigs.k8s.io/job-index: "1"
    jobset.sigs.k8s.io/jobset-name: tune
    jobset.sigs.k8s.io/replicatedjob-name: worker
spec:
  containers:
  - name: tune
    image: example.com/tune
    resources:
      limits:
        nvidia.com/gpu: 4
    env:
    - name: JOB_COMPLETION_INDEX
      value: "2"
  hostname: tune-worker-1-2
  subdomain: tune
  schedulerName: kai-scheduler
