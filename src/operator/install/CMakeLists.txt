muster_library(install USES muster::crd)
muster_embed(muster_install deploy/helm/muster operator/install/helm.h muster::install::chart_files)
