muster_test(conformance_slurm SYSTEM LAB slurm RUNS muster)
