#pragma once

#include "features/explain/evidence.h"

namespace muster::explain {

/// The process groups of all dumps, each once.
class JobGroups {
 public:
  struct Group {
    std::string name;
    std::string description;
    std::vector<int> members;
    /// Otherwise the members are the ranks whose dumps name it, and those with no dump are not among them.
    bool listed = false;

    /// Such as "DATA_PARALLEL_GROUP 5".
    std::string title() const;
  };

  explicit JobGroups(const std::map<int, Dump>& dumps);

  const Group& operator[](size_t id) const { return groups_[id]; }
  /// The id of one of a rank's own groups.
  size_t id_of(int rank, uint32_t own) const { return ids_.at(rank)[own]; }
  /// The reverse.
  std::optional<uint32_t> own_index(int rank, size_t id) const;
  /// How many ranks the dumps show the job to have.
  int world() const { return world_; }
  /// The same, given that groups of one kind are of one size. It shows last ranks that left no dump.
  int implied_world() const;

 private:
  std::vector<Group> groups_;
  std::map<int, std::vector<size_t>> ids_;
  int world_ = 0;
};

}  // namespace muster::explain
