muster_test(newer_slurm SYSTEM LAB slurm-trixie RUNS muster)
