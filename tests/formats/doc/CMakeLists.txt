muster_test(doc USES muster::doc rapidcheck)
