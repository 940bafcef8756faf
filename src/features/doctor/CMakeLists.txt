muster_library(doctor USES muster::engine)
