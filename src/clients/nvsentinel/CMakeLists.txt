muster_proto(nvsentinel_proto nvsentinel/connector.proto)
muster_library(nvsentinel PORTABLE USES muster::base PRIVATE muster::nvsentinel_proto)
