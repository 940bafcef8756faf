muster_library(topology_sync USES muster::cluster muster::slurm muster::kube muster::nvlink_rpc)
