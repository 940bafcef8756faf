set(MUSTER_CUDA_ROOTS "/usr/local/cuda" CACHE STRING
    "Installations whose headers, libraries and ptxas the probe's GPU code is checked against")
set(cuda_target "targets/${CMAKE_SYSTEM_PROCESSOR}-linux")

muster_test(probe USES muster::probe)

add_subdirectory(doubles)
add_subdirectory(system)
add_subdirectory(abi)
