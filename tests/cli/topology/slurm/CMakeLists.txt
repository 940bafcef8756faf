muster_test(topology_slurm SYSTEM LAB slurm USES muster::doc RUNS muster)
