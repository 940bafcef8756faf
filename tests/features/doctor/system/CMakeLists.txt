muster_test(doctor_system SYSTEM USES muster::doc RUNS muster gpu_doubles)
