muster_test(operator USES muster::runs muster::convictions)
add_subdirectory(lab)
