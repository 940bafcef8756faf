muster_test(doctor_slurm SYSTEM LAB slurm USES muster::doc RUNS muster)
