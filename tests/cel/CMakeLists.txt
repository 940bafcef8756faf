muster_test(cel USES muster::cel rapidcheck)
