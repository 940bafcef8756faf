muster_test(fabric_slurm SYSTEM LAB slurm slurm-trixie RUNS muster)
