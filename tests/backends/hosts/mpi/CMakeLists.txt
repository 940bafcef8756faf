# A real MPI program for the tests to launch. `make build` does not need MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(mpi_sum mpi_sum.cpp)
  target_link_libraries(mpi_sum PRIVATE MPI::MPI_CXX)
  # It runs in images that have no sanitizer's library.
  target_compile_options(mpi_sum PRIVATE -fno-sanitize=all)
  target_link_options(mpi_sum PRIVATE -fno-sanitize=all)
else()
  add_custom_target(mpi_sum COMMAND "${CMAKE_COMMAND}" -E echo "MPI is missing: run make test" COMMAND false)
endif()
