# Two Jobs that each need one NVLink clique, under one spine.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: tune
spec:
  replicatedJobs:
    - name: worker
      replicas: 2
      template:
        spec:
          parallelism: 3
          completions: 3
          template:
            metadata:
              annotations:
                muster.dev/topology-name: gb200
                muster.dev/pack-required: spine
                muster.dev/pack-groups: job=clique
            spec:
              containers:
                - {name: tune, image: example.com/tune, resources: {limits: {nvidia.com/gpu: 4}}}
