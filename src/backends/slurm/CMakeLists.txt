muster_library(backend_slurm USES muster::backend_common muster::slurm)
