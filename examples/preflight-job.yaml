# A training job on 4 nodes of 8 GPUs. In a namespace labelled muster.dev/preflight=enabled, its tensor, pipeline and
# data parallel groups are read from the command line, and tested before it starts.
apiVersion: batch/v1
kind: Job
metadata:
  name: llama
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A retry would most likely land on the same nodes.
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    metadata:
      annotations:
        muster.dev/preflight-budget: 90s
    spec:
      restartPolicy: Never
      subdomain: llama
      containers:
        - name: train
          image: nvcr.io/nvidia/nemo:25.07
          command:
            - sh
            - -c
            - >-
              torchrun --nnodes 4 --nproc-per-node 8 --node-rank $JOB_COMPLETION_INDEX --master-addr llama-0.llama
              /opt/megatron-lm/pretrain_gpt.py --tensor-model-parallel-size 8 --pipeline-model-parallel-size 2 $MODEL_FLAGS
          envFrom:
            - configMapRef: {name: llama-model, optional: true}
          resources:
            limits: {nvidia.com/gpu: 8}
          volumeMounts:
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - {name: shm, emptyDir: {medium: Memory}}
---
apiVersion: v1
kind: Service
metadata:
  name: llama
spec:
  clusterIP: None
  selector: {job-name: llama}
