#pragma once

#include <map>
#include <string>

namespace muster::topology {

/// Finds the node that another source means: sources differ in case, and in whether names have their domain.
class NameIndex {
 public:
  void add(const std::string& name);
  /// The name itself, or else the only one with its short name, or else null.
  const std::string* resolve(const std::string& name) const;

 private:
  std::multimap<std::string, std::string> by_short_name_;
};

}  // namespace muster::topology
