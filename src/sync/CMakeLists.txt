muster_library(sync USES muster::cluster muster::slurm muster::kube muster::fabric_rpc)
