muster_library(setup USES muster::crd)
muster_embed(muster_setup deploy/helm/muster setup/helm.h muster::setup::chart_files)
