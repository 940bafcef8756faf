muster_library(backend_factory USES muster::backend_command muster::backend_hosts muster::backend_sim muster::backend_slurm)
