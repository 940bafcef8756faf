muster_test(fabric_slurm SYSTEM LAB slurm RUNS muster)
