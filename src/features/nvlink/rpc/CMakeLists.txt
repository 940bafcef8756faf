muster_proto(fabric_proto muster/fabric/v1/controller.proto)
muster_library(nvlink_rpc USES muster::nvlink_control muster::http PRIVATE muster::fabric_proto OpenSSL::Crypto)
# gRPC's headers take most of the time, so they are parsed once.
set_target_properties(muster_nvlink_rpc PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
