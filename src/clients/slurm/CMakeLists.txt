muster_library(slurm USES muster::cluster PRIVATE muster::logging)
