muster_proto(fabric_proto muster/fabric/v1/controller.proto)
muster_library(fabric_rpc USES muster::fabric_control muster::kube PRIVATE muster::fabric_proto OpenSSL::Crypto)
# gRPC's headers take most of the time, so they are parsed once.
set_target_properties(muster_fabric_rpc PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
