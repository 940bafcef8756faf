muster_test(operator USES stepped_clock muster::runs muster::convictions)
add_subdirectory(lab)
