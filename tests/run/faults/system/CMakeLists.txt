add_library(no_locks MODULE no_locks/fcntl.cpp)
muster_test(state_folder SYSTEM RUNS muster no_locks)
