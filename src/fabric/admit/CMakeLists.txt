muster_library(fabric_admit USES muster::fabric_model muster::slurm)
