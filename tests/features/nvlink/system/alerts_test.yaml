# For `promtool test rules`. Each rule must stay quiet over a blip and on its healthy twin, fire, and end.
rule_files: [../../../../deploy/prometheus/fabric-alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'nvlink_gpu_healthy{host="n1",gpu="2"}', values: 1 0 1 0 0 1}
      - {series: 'nvlink_gpu_healthy{host="n1",gpu="3"}', values: 1x5}
      - {series: 'nvswitch_ports{domain="rack1",switch="0"}', values: 72x5}
      - {series: 'nvswitch_ports_up{domain="rack1",switch="0"}', values: 72 71 72 69 69 72}
      - {series: 'nvswitch_ports{domain="rack1",switch="1"}', values: 72x5}
      - {series: 'nvswitch_ports_up{domain="rack1",switch="1"}', values: 72x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: NvlinkGpuDegraded}
      - {eval_time: 1m, alertname: NvswitchPortsDown}
      - eval_time: 4m
        alertname: NvlinkGpuDegraded
        exp_alerts:
          - exp_labels: {severity: critical, host: n1, gpu: "2"}
            exp_annotations:
              summary: GPU n1:2 is degraded
              description: "`muster fabric gpus n1` says why. It slows every job that it is in."
      - eval_time: 4m
        alertname: NvswitchPortsDown
        exp_alerts:
          - exp_labels: {severity: warning, domain: rack1, switch: "0"}
            exp_annotations:
              summary: "Switch 0 of rack1 has ports down: 3"
              description: "`muster fabric topology --domain rack1` lists them. Many on one chip point at the chip."
      - {eval_time: 5m, alertname: NvlinkGpuDegraded}
      - {eval_time: 5m, alertname: NvswitchPortsDown}

  - interval: 1m
    input_series:
      - {series: 'nvlink_domain_drifted_gpus{domain="rack1"}', values: 0 4x6 0}
      - {series: 'nvlink_domain_drifted_gpus{domain="rack2"}', values: 0x8}
      - {series: 'nvlink_gpu_clique_id{domain="rack1",host="n1",gpu="0"}', values: 1 7x6 1}
      - {series: 'nvlink_gpu_clique_id{domain="rack1",host="n1",gpu="1"}', values: 1x8}
      - {series: 'nvlink_gpu_clique_id{domain="rack1",host="n2",gpu="0"}', values: 7x8}
      - {series: 'nvlink_host_readable{host="n1"}', values: 1 0x6 1}
      - {series: 'nvlink_host_readable{host="n2"}', values: 1x8}
      - {series: 'up{job="muster-fabric",instance="ctl:9372"}', values: 1 1 1 1 1 0 0 0 1}
      - {series: 'up{job="other",instance="ctl:9100"}', values: 0x8}
    alert_rule_test:
      - {eval_time: 5m, alertname: NvlinkPartitionDrift}
      - {eval_time: 5m, alertname: NvlinkHostSpansCliques}
      - {eval_time: 5m, alertname: NvlinkHostUnreadable}
      - {eval_time: 5m, alertname: MusterFabricDown}
      - eval_time: 7m
        alertname: NvlinkPartitionDrift
        exp_alerts:
          - exp_labels: {severity: warning, domain: rack1}
            exp_annotations:
              summary: "rack1 has GPUs that are not as declared: 4"
              description: "`muster fabric diff` shows how."
      - eval_time: 7m
        alertname: NvlinkHostSpansCliques
        exp_alerts:
          - exp_labels: {severity: warning, domain: rack1, host: n1}
            exp_annotations:
              summary: The GPUs of n1 are in different cliques
              description: A job on all of them falls back to the network.
      - eval_time: 7m
        alertname: NvlinkHostUnreadable
        exp_alerts:
          - exp_labels: {severity: warning, host: n1}
            exp_annotations:
              summary: The GPUs of n1 cannot be read
              description: No other alert can fire for them meanwhile.
      - eval_time: 7m
        alertname: MusterFabricDown
        exp_alerts:
          - exp_labels: {severity: warning, job: muster-fabric, instance: "ctl:9372"}
            exp_annotations:
              summary: The partition controller at ctl:9372 cannot be scraped
              description: No other alert of this group can fire meanwhile.
      - {eval_time: 8m, alertname: NvlinkPartitionDrift}
      - {eval_time: 8m, alertname: NvlinkHostSpansCliques}
      - {eval_time: 8m, alertname: NvlinkHostUnreadable}
      - {eval_time: 8m, alertname: MusterFabricDown}
