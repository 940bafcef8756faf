kind: LogProfile
metadata: {name: my-trainer}
spec:
  timestamp: {layout: "2006-01-02 15:04:05"}
  patterns:
    trainingStep:
      regex: '^(?P<timestamp>\S+ \S+) step (?P<globalStep>\d+) took (?P<stepTiming>[\d.]+) ms'
      units: {stepTiming: ms}
