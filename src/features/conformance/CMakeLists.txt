muster_library(conformance USES muster::backend_common muster::kube
               PRIVATE muster::backend_slurm muster::journal muster::placement muster::markup PkgConfig::RE2)

file(GLOB parts CONFIGURE_DEPENDS */*.cpp)
target_sources(muster_conformance PRIVATE ${parts})
set_target_properties(muster_conformance PROPERTIES UNITY_BUILD_BATCH_SIZE 11)
