muster_proto(fabric_proto muster/fabric/v1/controller.proto)
