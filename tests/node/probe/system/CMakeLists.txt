muster_test(probe_system SYSTEM USES muster::probe muster::logs RUNS muster-probe gpu_doubles)
string(JOIN "," roots ${MUSTER_CUDA_ROOTS})
target_compile_definitions(probe_system_test PRIVATE "MUSTER_CUDA_ROOTS=\"${roots}\"")
