#pragma once

#include <map>
#include <set>
#include <string>

#include "logs/complaints.h"

namespace muster {

/// Which NIC carried each rail of the probe's test, from NCCL's INFO lines. NCCL passes over a port that is
/// down without a word.
class RailRoutes {
 public:
  void read(std::string_view text);
  /// Adds a fact for each host, such as "rails.n1": "rail0 mlx5_0, rail1 mlx5_1".
  void report(Observation& observation, Complaints& complaints) const;

 private:
  struct Host {
    /// By NCCL's number.
    std::map<int, std::string> nics;
    /// By rail, the NICs that it sent through.
    std::map<int, std::set<int>> rails;

    std::string name_of(int nic) const;
    size_t nics_used() const;
  };

  std::map<std::string, Host> hosts_;
};

}  // namespace muster
