muster_library(slurm USES muster::cluster)
