muster_test(cel USES muster::cel rapidcheck)
add_subdirectory(command)
