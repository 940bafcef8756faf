muster_test(operator USES muster::operator)
add_subdirectory(lab)
