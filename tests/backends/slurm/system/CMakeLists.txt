muster_test(slurm_lab SYSTEM LAB slurm RUNS muster mpi_sum)
