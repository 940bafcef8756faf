# Pre-training with Megatron-LM on mock data. The models' shapes and parallelism are NVCRE's, so that
# step times and TFLOP/s compare with its results.
kind: Category
name: megatron
launch: torch
device: gpu
output: training
logProfile: megatron-training
metrics: [goodputRatio, avgStepTimeSec, avgTFLOPsPerGPU]
scales: [full-scale, intra-node, intra-rack]
image: nvcr.io/nvidia/pytorch:25.08-py3
accepts: [enableMNNVL, checkpointDir, sourceRepo]
options:
  maxSteps: 50
  exitDurationMins: 30
  enableCheckpoint: false
  saveInterval: 250
  saveRetainInterval: 1000
  maxRestarts: 3
  stallMultiplier: 3
  startupStallTimeoutSeconds: 1200
  # Only a backstop: stall detection finds a hang long before.
  timeoutPerJob: 24h
variables:
  checkpointDir: ""
  sourceRepo: ""
  sourceRef: core_v0.15.2
  attentionBackend: flash
  # Whether the model fits one node only with shorter sequences and recomputed activations.
  tightMemory: false
  extraArgs: []
size: {gpusMultipleOf: "${tensorParallel}"}
requires:
  - {that: "maxSteps != 0", otherwise: "maxSteps must be -1, or at least 1"}
  - that: "!enableCheckpoint || checkpointDir != ''"
    otherwise: enableCheckpoint needs checkpointDir, a folder that all nodes share
  - that: "maxSteps > 0 || exitDurationMins < timeoutMins"
    otherwise: training would outlast timeoutPerJob; raise it above exitDurationMins
script: megatron.sh
command: [
  sh, -c, "${script}", megatron,
  --num-layers, "${layers}", --hidden-size, "${hiddenSize}", --ffn-hidden-size, "${ffnHiddenSize}",
  --num-attention-heads, "${attentionHeads}", --group-query-attention, --num-query-groups, 8, --kv-channels, 128,
  --seq-length, "${tightMemory && nodes == 1 ? 2048 : 8192}", --max-position-embeddings, 8192,
  --position-embedding-type, rope, --rotary-base, 1000000, --normalization, RMSNorm, --squared-relu,
  --disable-bias-linear, --untie-embeddings-and-output-weights, --attention-dropout, 0, --hidden-dropout, 0,
  --init-method-std, 0.014, --use-mcore-models, --attention-backend, "${attentionBackend}", --bf16,
  "${tightMemory && nodes == 1 ? ['--recompute-granularity', 'full', '--recompute-method', 'block', '--recompute-num-layers', string(layers)] : []}",

  --tensor-model-parallel-size, "${tensorParallel}", --pipeline-model-parallel-size, 1, --sequence-parallel,
  --micro-batch-size, 1, --global-batch-size, "${nodes * gpusPerNode}",
  --use-distributed-optimizer, --overlap-grad-reduce, --overlap-param-gather, --manual-gc,

  --lr, 0.0006, --min-lr, 0.000006, --lr-decay-style, cosine, --lr-decay-iters, 1000000, --lr-warmup-iters, 5,
  --adam-beta1, 0.9, --adam-beta2, 0.95, --weight-decay, 0.1, --clip-grad, 1,

  --mock-data, --tokenizer-type, NullTokenizer, --vocab-size, 131072, --num-workers, 1,
  --no-create-attention-mask-in-dataloader,

  # Megatron needs a number of steps. Ten a second is more than either model makes.
  --train-iters, "${maxSteps > 0 ? maxSteps : exitDurationMins * 600}", --exit-duration-in-mins, "${exitDurationMins}",
  --eval-iters, 1, --eval-interval, 1000000000, --distributed-timeout-minutes, 60,
  --log-interval, "${maxSteps > 0 && maxSteps < 20 ? 1 : 10}", --log-throughput,

  # Megatron refuses to retain at an interval that is no multiple of the one at which it saves.
  "${enableCheckpoint ? ['--ckpt-format', 'torch_dist', '--async-save', '--save-interval', string(saveInterval), '--save-retain-interval', string((saveRetainInterval + saveInterval - 1) / saveInterval * saveInterval)] : []}",
  "${extraArgs}"]
env:
  MUSTER_CHECKPOINT_DIR: "${enableCheckpoint ? checkpointDir : ''}"
  MUSTER_SOURCE_REPO: "${sourceRepo}"
  MUSTER_SOURCE_REF: "${sourceRef}"
  NCCL_DEBUG: INFO
  NCCL_MNNVL_ENABLE: "${enableMNNVL ? 1 : 0}"
  CUDA_DEVICE_MAX_CONNECTIONS: 1
  NVTE_FWD_LAYERNORM_SM_MARGIN: 16
  NVTE_BWD_LAYERNORM_SM_MARGIN: 16
  PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True"
  TORCH_NCCL_HIGH_PRIORITY: 1
  # Stall detection needs each line as it is written.
  PYTHONUNBUFFERED: 1
overrides:
  - name: checkpoint-volume
    when: {expression: containers}
    set:
      options: {checkpointDir: /mnt/workspace/checkpoints}
---
kind: Category
name: training/nemotron5-8b
extends: megatron
summary: Pre-training of an 8-billion-parameter model with Megatron-LM, on 4 GPUs or more
size: {minGpus: 4}
variables: {layers: 32, hiddenSize: 4096, ffnHiddenSize: 21504, attentionHeads: 32, tensorParallel: 1}
overrides:
  - name: tensor-parallel-2
    when: {gpuArchitecture: {equals: h100}}
    set: {variables: {tensorParallel: 2}}
  - name: tensor-parallel-4
    when: {gpuArchitecture: {in: [l40, l40s, rtxpro6000]}}
    set: {variables: {tensorParallel: 4}}
  - name: tensor-parallel-8
    when: {gpuArchitecture: {equals: a100}}
    set: {variables: {tensorParallel: 8}}
  - name: fit-48-gb
    when: {gpuArchitecture: {in: [l40, l40s]}}
    set: {variables: {tightMemory: true}}
---
kind: Category
name: training/nemotron5-56b
extends: megatron
summary: Pre-training of a 56-billion-parameter model with Megatron-LM, on 32 GPUs or more
size: {minGpus: 32}
variables: {layers: 79, hiddenSize: 8192, ffnHiddenSize: 32768, attentionHeads: 64, tensorParallel: 4}
overrides:
  - name: tensor-parallel-8
    when: {gpuArchitecture: {in: [h100, a100]}}
    set: {variables: {tensorParallel: 8}}
