muster_library(nvlink_model USES muster::doc PRIVATE muster::cluster muster::logs muster::markup "${PROMETHEUS_CORE}")
set_target_properties(muster_nvlink_model PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
