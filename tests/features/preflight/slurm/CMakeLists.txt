muster_test(preflight_slurm SYSTEM LAB slurm RUNS muster)
