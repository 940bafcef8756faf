muster_test(explain_slurm SYSTEM LAB slurm RUNS muster)
