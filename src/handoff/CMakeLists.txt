muster_library(handoff USES muster::history muster::journal muster::slurm)
