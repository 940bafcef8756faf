// Sums the ranks' numbers, and has each rank show its variable MARK and the file that is its argument.

#include <mpi.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int sum = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  std::string content;
  if (argc > 1) std::getline(std::ifstream(argv[1]), content);
  const char* mark = std::getenv("MARK");
  std::cout << "rank " + std::to_string(rank) + " sum " + std::to_string(sum) + " mark " +
                   (mark != nullptr ? mark : "") + " file " + content + "\n";
  return MPI_Finalize();
}
