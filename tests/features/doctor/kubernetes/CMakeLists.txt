muster_test(doctor_kubernetes SYSTEM LAB kubernetes USES kube_lab RUNS muster)
