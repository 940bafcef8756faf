muster_test(gpus_slurm SYSTEM LAB slurm slurm-trixie RUNS muster gpu_doubles)
