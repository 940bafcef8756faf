muster_test(operator USES muster::operator muster::handoff)
add_subdirectory(lab)
