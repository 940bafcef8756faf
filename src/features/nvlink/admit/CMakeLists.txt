muster_library(nvlink_admit USES muster::nvlink_model muster::slurm)
