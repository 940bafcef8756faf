# A real MPI program for the tests to launch. `make build` does not need MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(mpi_sum mpi_sum.cpp)
  target_link_libraries(mpi_sum PRIVATE MPI::MPI_CXX)
else()
  add_custom_target(mpi_sum COMMAND "${CMAKE_COMMAND}" -E echo "MPI is missing: run make test" COMMAND false)
endif()
