#pragma once

#include <map>
#include <string>
#include <vector>

#include "node/probe/doubles/machine.h"

namespace muster::doubles {

/// Interprets one kernel of a PTX module, in the few instructions that the probe uses. It is slow, but it
/// runs the very text that a GPU would get.
class PtxKernel {
 public:
  PtxKernel(std::string_view module, std::string own_name);

  /// Reads the values behind cuLaunchKernel's pointers, with the sizes that the kernel declares.
  std::vector<uint64_t> read_parameters(void** pointers) const;
  void run(const Gpu& gpu, const std::vector<uint64_t>& parameters, unsigned blocks, unsigned threads) const;

  const std::string name;

 private:
  using Compute = uint64_t (*)(uint64_t, uint64_t);
  enum class Kind { kCompute, kLoad, kStore, kAdd, kBranch, kReturn };
  /// Registers, parameters, constants and labels are all cells.
  struct Instruction {
    Kind kind = Kind::kCompute;
    Compute compute = nullptr;
    size_t predicate = 0;
    std::array<size_t, 3> operands{};
  };

  size_t cell(std::string_view token);
  void read_statement(std::string_view statement);
  void run_thread(const Gpu& gpu, std::vector<uint64_t>& cells) const;

  std::map<std::string, size_t, std::less<>> names_;
  std::vector<uint64_t> initial_;
  /// Each one's cell and size.
  std::vector<std::pair<size_t, size_t>> parameters_;
  std::vector<Instruction> program_;
};

void add_to_counter(const Gpu& gpu, cuda::Address counter, uint64_t amount);

}  // namespace muster::doubles
