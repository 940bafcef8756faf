#pragma once

#include <map>
#include <string>
#include <vector>

#include "features/placement/solve/attempt.h"

namespace muster::placement {

/// Says in words what the cluster lacks, by placing parts of the gang by themselves.
class Shortage {
 public:
  /// `required` are the workload's required bonds, over Problem::pods_of_constraint. All arguments outlive
  /// it.
  Shortage(const GangSpec& workload, Board& board, const std::vector<Bond>& required);

  /// Why a constraint cannot be met even if only its own group is placed: "the largest clique has 3 free
  /// nodes; 4 are needed". Empty if it can.
  const std::string& of_constraint(size_t constraint);
  /// Why `pods` do not fit, when `fit` of them do.
  std::string of_gang(const std::vector<int>& pods, size_t fit);

 private:
  std::string work_out(size_t constraint, const std::vector<int>& pods);
  std::string room_in(const std::string& place, int depth, const std::vector<int>& pods, size_t fit) const;
  std::string cause(const std::vector<int>& pods, size_t fit);
  std::string nodes_left_out(int pod) const;

  const GangSpec& workload_;
  Board& board_;
  const std::vector<Bond>& required_;
  /// Like groups have one answer.
  std::map<std::vector<int>, std::string> answers_;
};

}  // namespace muster::placement
