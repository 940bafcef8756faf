muster_library(fabric_model USES muster::doc PRIVATE muster::cluster muster::measure)
set_target_properties(muster_fabric_model PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
