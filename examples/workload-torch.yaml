# A tiny real training run on pairs of nodes, measured through a LogProfile of its own. It needs PyTorch
# on the nodes, and no GPU.
#   muster run examples/workload-torch.yaml
apiVersion: muster.dev/v1alpha1
kind: WorkloadRun
metadata:
  name: tiny-training
spec:
  numNodes: 2
  framework:
    torch:
      script: /config/train.py
      args: ["20"]
  goodputMeasurement:
    logProfileRef: tiny-training
  thresholds:
    avgStepTimeSec: "value < 10"
  orchestration:
    timeoutPerJob: 10m
  config:
    inline:
      train.py: |
        import sys
        import time

        import torch
        import torch.distributed as dist

        dist.init_process_group("gloo")
        torch.manual_seed(dist.get_rank())
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 1))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
        for step in range(1, int(sys.argv[1]) + 1):
            began = time.monotonic()
            inputs = torch.randn(256, 64)
            loss = torch.nn.functional.mse_loss(model(inputs), inputs.sum(1, keepdim=True))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if dist.get_rank() == 0:
                print(f"step {step} of {dist.get_world_size()} ranks: loss {loss.item():.4f} in {time.monotonic() - began:.6f} s")
---
apiVersion: muster.dev/v1alpha1
kind: LogProfile
metadata:
  name: tiny-training
spec:
  timestamp: {layout: "2006-01-02 15:04:05"}
  warmupSteps: 2
  patterns:
    trainingStep:
      regex: 'step (?P<globalStep>\d+) of \d+ ranks: loss (?P<loss>\S+) in (?P<stepTiming>[\d.]+) s'
      example: "step 3 of 2 ranks: loss 41.2000 in 0.001500 s"
