muster_test(place_slurm SYSTEM LAB slurm RUNS muster)
