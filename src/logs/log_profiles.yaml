# The built-in LogProfiles. Where a log fits two equally well, the earlier one reads it.

- kind: LogProfile
  metadata: {name: nccl-bandwidth}
  spec: &nccl
    timestamp: {layout: "2006-01-02T15:04:05Z07:00"}
    patterns:
      bandwidthResult:
        regex: '^ *(?P<size>\d+) +\d+ +[a-z]\w* +[a-z]+ +-?\d+ +\S+ +(?P<algBW>\S+) +(?P<busBW>\S+)'
        example: '  1048576  262144  float  sum  -1  28.50  36.79  64.38  0  28.40  36.92  64.61  0'

- kind: LogProfile
  metadata: {name: nccl-loopback}
  spec: *nccl

- kind: LogProfile
  metadata: {name: megatron-training}
  spec:
    timestamp: &plain-time {layout: "2006-01-02 15:04:05"}
    warmupSteps: 10
    patterns: &megatron
      applicationStart:
        regex: 'using world size: \d+|\[(?:after megatron is initialized|before the start of training step)\] datetime: (?P<timestamp>[\d-]+ [\d:.]+)'
        example: '[after megatron is initialized] datetime: 2026-03-01 08:00:00'
      trainingStep:
        regex: '(?:\[(?P<timestamp>[\d-]+ [\d:.]+)\] +)?iteration +(?P<iteration>\d+)/ *(?P<totalSteps>\d+) *\|.*?elapsed time per iteration \((?:ms\): *(?P<elapsedTime>[\d.]+)|s\): *(?P<stepTiming>[\d.]+)) *\|(?:.*?\(TFLOP/s/GPU\): *(?P<tflops>[\d.]+) *\|)?(?:.*?lm loss: *(?P<loss>[^ |]+))?(?:.*?TFLOPs: *(?P<tflops>[\d.]+) *\|)?'
        example: ' [2026-03-01 08:02:00] iteration 20/ 50 | elapsed time per iteration (ms): 2100.5 | throughput per GPU (TFLOP/s/GPU): 410.2 | lm loss: 9.1E+00 |'
        units: {elapsedTime: ms}
      checkpointSave:
        regex: '(?:\[(?P<timestamp>[\d-]+ [\d:.]+)\] +)?saving checkpoint at iteration +(?P<step>\d+)'
        example: '[2026-03-01 08:03:00.25] saving checkpoint at iteration 40 to /ckpt in torch_dist format'
      checkpointDone:
        regex: '(?:\[(?P<timestamp>[\d-]+ [\d:.]+)\] +)?(?:scheduled an async checkpoint save at|successfully saved checkpoint (?:at|from)) iteration +(?P<step>\d+)'
        example: '  [2026-03-01 08:03:09.50] successfully saved checkpoint from iteration 40 to /ckpt'
      checkpointLoaded:
        regex: 'successfully loaded checkpoint from .* at iteration +(?P<step>\d+)'
        example: '  successfully loaded checkpoint from /ckpt [ t 1/1, p 1/1 ] at iteration 40'
      trainingEnd:
        regex: '\[(?:after training is done|exiting program (?:at iteration|after) [\d.]+[a-z ]*)\] datetime: (?P<timestamp>[\d-]+ [\d:.]+)'
        example: '[after training is done] datetime: 2026-03-01 08:04:00'

- kind: LogProfile
  metadata: {name: megatron-bridge}
  spec:
    timestamp: *plain-time
    warmupSteps: 10
    patterns:
      <<: *megatron
      stepMetrics:
        regex: 'Step Time *: *(?P<stepTiming>[\d.]+)s GPU utilization: *(?P<tflops>[\d.]+) *(?:MODEL_)?TFLOP'
        example: 'Step Time : 2.10s GPU utilization: 410.2MODEL_TFLOP/s/GPU'

- kind: LogProfile
  metadata: {name: nemo}
  spec:
    timestamp: *plain-time
    warmupSteps: 1
    patterns:
      applicationStart:
        regex: '\[NeMo I (?P<timestamp>[\d-]+ [\d:]+)[^\]]*\] Experiments will be logged at'
        example: '[NeMo I 2026-03-01 08:00:00 nemo_logger:145] Experiments will be logged at /results'
      # NeMo 2 prints a line for each step, and NeMo 1 a progress bar.
      trainingStep:
        regex: 'Training epoch \d+, iteration +(?P<iteration>\d+)/(?P<totalSteps>\d+).*?global_step: *(?P<globalStep>\d+)(?:.*?reduced_train_loss: *(?P<loss>[^ |]+))?(?:.*?train_step_timing in s: *(?P<stepTiming>[\d.e+-]+))?(?:.*?(?i:tflops_per_gpu): *(?P<tflops>[\d.e+-]+))?|Epoch \d+:.*?reduced_train_loss=(?P<loss>[^,\]]+).*?global_step=(?P<globalStep>[\d.e+]+)(?:.*?train_step_timing(?: in s)?=(?P<stepTiming>[\d.e+-]+))?'
        example: 'Training epoch 0, iteration 7/49 | lr: 1e-05 | global_step: 7 | reduced_train_loss: 9.1 | train_step_timing in s: 2.1'
      checkpointSave:
        regex: '(?:\[NeMo I (?P<timestamp>[\d-]+ [\d:]+).*)?Global Checkpoint Save *:.*Iteration: *(?P<step>\d+).*Save duration: *(?P<saveDuration>[\d.]+)s'
        example: 'Global Checkpoint Save : Rank: 0 : Iteration: 40 : Start time: 1772352180.0s : Save duration: 9.25s'
      checkpointDone:
        regex: '(?:\[NeMo I (?P<timestamp>[\d-]+ [\d:]+).*)?(?:Async checkpoint save for step (?P<step>\d+) .*finalized successfully|Successfully saved checkpoint from iteration +(?P<step>\d+))'
        example: '[NeMo I 2026-03-01 08:03:09 model_checkpoint:522] Async checkpoint save for step 40 finalized successfully.'
      trainingEnd:
        regex: '`Trainer.fit` stopped: '
        example: '`Trainer.fit` stopped: `max_steps=50` reached.'

- kind: LogProfile
  metadata: {name: torchtitan}
  spec:
    timestamp: *plain-time
    warmupSteps: 1
    patterns:
      applicationStart:
        regex: '(?P<timestamp>\d{4}-[\d-]+ [\d:,]+) - \S+ - INFO - Starting job: '
        example: '[titan] 2026-03-01 08:00:00,000 - root - INFO - Starting job: Llama 3 8B training'
      trainingStep:
        regex: '(?:(?P<timestamp>\d{4}-[\d-]+ [\d:,]+) - \S+ - INFO - |^ *)step: *(?P<globalStep>\d+) +loss: *(?P<loss>\S+) .*?memory: (?:.*?tflops: *(?P<tflops>[\d.,]+) )?'
        example: '[titan] 2026-03-01 08:02:00,500 - root - INFO - step: 20  loss:  9.1000  memory: 40.00GiB(50.00%)  tps: 6,000  tflops: 1,410.20  mfu: 41.00%'
      checkpointSave:
        regex: '(?P<timestamp>\d{4}-[\d-]+ [\d:,]+) - \S+ - INFO - Finished saving the checkpoint.*in (?P<saveDuration>[\d.]+) seconds'
        example: '2026-03-01 08:03:09,500 - root - INFO - Finished saving the checkpoint (or staging if async is enabled) in 9.25 seconds.'
      checkpointRestore:
        regex: '(?P<timestamp>\d{4}-[\d-]+ [\d:,]+) - \S+ - INFO - Loading the checkpoint (?:at step |from .*step-)(?P<step>\d+)'
        example: '2026-03-01 08:00:30,000 - root - INFO - Loading the checkpoint from /ckpt/step-40.'
      trainingEnd:
        regex: '(?P<timestamp>\d{4}-[\d-]+ [\d:,]+) - \S+ - INFO - Training completed'
        example: '2026-03-01 08:04:00,000 - root - INFO - Training completed'

- kind: LogProfile
  metadata: {name: hf-trainer}
  spec:
    timestamp: *plain-time
    warmupSteps: 1
    patterns:
      stepMetrics:
        regex: '\{''loss'': ''?(?P<loss>[^'',]+).*''learning_rate'': '
        example: "{'loss': 3.4, 'grad_norm': 1.41, 'learning_rate': 2e-06, 'epoch': 0.1}"
      # Only the progress bar has the step. Of all the bars in a log, training's is drawn again after each loss.
      trainingStep:
        regex: '^ *(?P<afterMetrics>)\d+%\|[^|]*\| (?P<globalStep>\d+)/(?P<totalSteps>\d+) \[(?:[^\]]*, +(?P<stepTiming>[\d.]+)s/it)?'
        example: ' 25%|##        | 10/40 [00:29<01:22,  2.83s/it]'
      trainingEnd:
        regex: '\{''train_runtime'': '
        example: "{'train_runtime': 113.2, 'train_loss': 3.25, 'epoch': 1.0}"
