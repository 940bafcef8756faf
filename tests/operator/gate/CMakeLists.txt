muster_test(gate USES muster::gate fmt::fmt)
add_subdirectory(lab)
