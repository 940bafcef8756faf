# Alert rules for `muster fabric serve`, scraped under the job name muster-fabric.
groups:
  - name: muster-fabric
    rules:
      - alert: NvlinkGpuDegraded
        expr: nvlink_gpu_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.host }}:{{ $labels.gpu }} is degraded"
          description: "`muster fabric gpus {{ $labels.host }}` says why. It slows every job that it is in."
      - alert: NvswitchPortsDown
        expr: nvswitch_ports - nvswitch_ports_up > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Switch {{ $labels.switch }} of {{ $labels.domain }} has ports down: {{ $value }}"
          description: "`muster fabric topology --domain {{ $labels.domain }}` lists them. Many on one chip point at the chip."
      - alert: NvlinkPartitionDrift
        expr: nvlink_domain_drifted_gpus > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.domain }} has GPUs that are not as declared: {{ $value }}"
          description: "`muster fabric diff` shows how."
      - alert: NvlinkHostSpansCliques
        expr: max by (domain, host) (nvlink_gpu_clique_id) != min by (domain, host) (nvlink_gpu_clique_id)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The GPUs of {{ $labels.host }} are in different cliques"
          description: "A job on all of them falls back to the network."
      - alert: NvlinkHostUnreadable
        expr: nvlink_host_readable == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The GPUs of {{ $labels.host }} cannot be read"
          description: "No other alert can fire for them meanwhile."
      - alert: MusterFabricDown
        expr: up{job="muster-fabric"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The partition controller at {{ $labels.instance }} cannot be scraped"
          description: "No other alert of this group can fire meanwhile."
