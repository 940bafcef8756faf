muster_library(handoff USES muster::engine muster::slurm)
